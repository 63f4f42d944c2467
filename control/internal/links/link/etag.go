package link

import (
	"crypto/sha256"
	"fmt"
)

// ETag names the link's state, in quotes as HTTP has it. Every change by a person or a program gives another,
// and no click or visit does. It outlasts a restore, which numbers changes afresh.
func (l *Link) ETag() string {
	state := *l
	state.Version = 0
	state.Visits = 0
	state.ID = 0 // which could be found by trial, and tells how many links there are
	return fmt.Sprintf(`"%.12x"`, sha256.Sum256(Encode(&state)))
}
