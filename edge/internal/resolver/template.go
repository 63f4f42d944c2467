package resolver

import "github.com/edgehop/edgehop/shared/sandbox"

// callModule has the module decide a.request. An uploaded one is asked about a template only
// once the built-in one has chosen a destination, and filled it.
func (r *Resolver) callModule(a *Answer, uploaded bool) error {
	a.filled = nil
	if !sandbox.IsTemplate(&a.request) {
		return r.config.Module.Decide(&a.request, &a.Decision)
	}
	err := r.config.Module.DecideBuiltIn(&a.request, &a.Decision)
	if err != nil || !uploaded || len(a.Location) == 0 {
		return err
	}
	chosen := a.Decision
	plain := sandbox.Filled(&a.request, &chosen)
	a.filled = plain.Destination
	err = r.config.Module.Decide(&plain, &a.Decision)
	a.Rule = chosen.Rule
	a.Target = chosen.Target
	return err
}

// destinationBeforeUpload is where the visit would have gone, had an uploaded module not changed that.
func (a *Answer) destinationBeforeUpload() []byte {
	if a.filled != nil {
		return a.filled
	}
	return a.originalDestination()
}
