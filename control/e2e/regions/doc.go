// Package regions runs three PoPs in three regions of a private network, behind Unbound and with certificates
// from Pebble. It holds only a test, which needs Linux. "make test-steering" runs it, and so does "make chaos".
package regions
