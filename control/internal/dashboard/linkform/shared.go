package linkform

import (
	"cmp"

	"github.com/edgehop/edgehop/control/internal/links/link"
)

// SharedChanges reads the form that edits many links at once. A blank field leaves each link's own value.
func (f *Form) SharedChanges() (patch link.Patch, err error) {
	if destination := f.Text("url"); destination != "" {
		patch.Destination = new(withScheme(destination))
	}
	status, badStatus := whole("redirectStatus", f.Text("status"), 0)
	if status != 0 {
		patch.RedirectStatus = &status
	}
	expiry, badExpiry := f.moment("expires").parse("expiresAt", f.Zone)
	if !expiry.IsZero() || f.Checked("never") {
		patch.ExpiresAt = link.SetTime(expiry)
	}
	switch err := cmp.Or(badStatus, badExpiry); {
	case err != nil:
		return patch, err
	case !expiry.IsZero() && f.Checked("never"):
		return patch, refuse("expiresAt", "either set an expiry or tick “Never expire”, but not both")
	case patch == link.Patch{}:
		return patch, refuse("", "fill in what is to change")
	default:
		return patch, nil
	}
}
