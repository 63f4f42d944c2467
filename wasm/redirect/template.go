package redirect

import (
	"errors"

	"github.com/edgehop/edgehop/wasm/abi"
	"github.com/edgehop/edgehop/wasm/placeholder"
)

// fill puts the parts of the visit's path into d.Location, or makes d a refusal. It returns what is left of scratch.
func fill(r *abi.Request, d *abi.Decision, scratch []byte) (rest []byte) {
	filled, err := placeholder.Fill(scratch[:0], d.Location, r.Path, abi.MaxLocation)
	switch {
	case err == nil:
		d.Location = filled
	case errors.Is(err, placeholder.ErrTooLong):
		*d = abi.Decision{Status: tooLong}
	default:
		*d = abi.Decision{Status: notFound}
	}
	return filled[len(filled):]
}
