package dashboard

import (
	"net/url"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/links/wallclock"
	"github.com/edgehop/edgehop/control/internal/problem"
)

// Form is what was typed, and what is wrong with it. The zero Form is an empty one.
type Form struct {
	url.Values
	// Errors are by field. The one under "" is of the whole form.
	Errors map[string]string
}

// Form reads a posted form that has no file. For one that has, use Upload.
func (c *Call) Form() (Form, error) {
	if err := c.R.ParseForm(); err != nil {
		if refusal := refusalOf(err); refusal != nil {
			return Form{}, refusal
		}
		return Form{}, errUnreadable()
	}
	return Form{Values: c.R.PostForm}, nil
}

// FormHandler is a Handler that takes a form, or that shows one.
type FormHandler func(*Call, Form) error

// Posted hands a handler the form that was posted.
func Posted(handle FormHandler) Handler {
	return func(c *Call) error {
		form, err := c.Form()
		if err != nil {
			return err
		}
		return handle(c, form)
	}
}

// Blank shows a page with nothing typed in its form.
func Blank(show FormHandler) Handler {
	return func(c *Call) error { return show(c, Form{}) }
}

// Text returns a field without the spaces around it.
func (f Form) Text(name string) string { return strings.TrimSpace(f.Get(name)) }

// Checked reports whether a box was ticked.
func (f Form) Checked(name string) bool { return f.Get(name) != "" }

// Day returns the start of a date field's day in a zone, some days later. It is the zero time if the field is empty.
func (f Form) Day(name string, zone *time.Location, daysLater int) (time.Time, error) {
	if f.Text(name) == "" {
		return time.Time{}, nil
	}
	day, err := time.Parse(time.DateOnly, f.Text(name))
	if err != nil {
		return time.Time{}, problem.New(problem.InvalidRequest, "give a date, such as 2030-01-31").In(name)
	}
	return wallclock.In(day.AddDate(0, 0, daysLater), zone), nil
}

// Refused reports whether err is a refusal. If so, it puts it beside a field, or with "" above the form,
// and sets the status, and the handler shows the form again.
func (c *Call) Refused(f *Form, field string, err error) bool {
	refusal := refusalOf(err)
	if refusal == nil {
		return false
	}
	if f.Errors == nil {
		f.Errors = map[string]string{}
	}
	shown := failureOf(refusal)
	f.Errors[field] = shown.Detail
	c.Status = shown.Status
	return true
}

// ShowAgain answers a form that failed. If err is a refusal, show gets the form with that beside a field.
// Any other error is returned.
func (c *Call) ShowAgain(f Form, field string, err error, show FormHandler) error {
	if !c.Refused(&f, field, err) {
		return err
	}
	return show(c, f)
}

// Option is one choice of a select field.
type Option struct{ Value, Label string }
