// Package visitor works out whose request it is, and whether they have sent too many.
package visitor

import "github.com/edgehop/edgehop/shared/forwarded"

// Proxies are the networks whose X-Forwarded-For is believed.
type Proxies = forwarded.Proxies
