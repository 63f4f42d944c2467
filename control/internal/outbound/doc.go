// Package outbound is the folder of what requests to other people's servers have in common:
// weburl reads a server's address, location reads a bucket's, and backoff says how long to wait after a failure.
//
// Any package may use these, and they import nothing else of the control plane.
package outbound
