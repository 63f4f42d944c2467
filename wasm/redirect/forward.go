package redirect

import (
	"bytes"
	"slices"

	"github.com/edgehop/edgehop/wasm/abi"
)

// maxOverrides is how many of a visit's parameters replace the destination's of the
// same name. Later ones are only added, which bounds the work.
const maxOverrides = 64

// forward adds the visit's path and query to d.Location, and reports whether they fitted.
func forward(b *abi.Behaviour, r *abi.Request, d *abi.Decision, scratch []byte) bool {
	var path, query []byte
	if b.ForwardPath && len(r.Path) > 0 && r.Path[0] == '/' && takesPath(d.Location) { // the slash ends any host before it
		path = r.Path
	}
	if b.ForwardQuery {
		query = r.Query
	}
	if len(path)+len(query) == 0 {
		return true
	}
	if len(d.Location)+len(path)+len(query)+1 > abi.MaxLocation {
		return false
	}
	whole, _ := cut(d.Location, '#')
	base, own := cut(whole, '?')
	out := scratch[:0]
	out = append(out, base...)
	if len(path) > 0 {
		out = append(bytes.TrimSuffix(out, []byte("/")), path...)
	}
	if len(query) > 0 {
		out = append(appendKept(append(out, '?'), own, query), query...)
	} else {
		out = append(out, whole[len(base):]...)
	}
	out = append(out, d.Location[len(whole):]...)
	d.Location = out
	return true
}

// takesPath is false for an app link such as "tel:123" or "app://", in which a path would be a number or a host.
func takesPath(destination []byte) bool {
	_, rest := cut(destination, ':')
	return len(rest) > len("//") && rest[0] == '/' && rest[1] == '/' && rest[2] != '?' && rest[2] != '#'
}

// appendKept appends the destination's own parameters that the visit does not replace, each with an "&".
func appendKept(out, own, visit []byte) []byte {
	if len(own) == 0 {
		return out
	}
	var room [maxOverrides]uint64
	var param []byte
	names := room[:0]
	for len(visit) > 0 && len(names) < maxOverrides {
		param, visit = cut(visit, '&')
		names = append(names, hashName(param))
	}
	for len(own) > 0 {
		param, own = cut(own, '&')
		if !slices.Contains(names, hashName(param)) {
			out = append(append(out, param...), '&')
		}
	}
	return out
}
