package modules

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/rules"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/poplink"
	"github.com/edgehop/edgehop/shared/sandbox"
	"github.com/edgehop/edgehop/wasm/abi"
	"github.com/edgehop/edgehop/wasm/redirect"
)

// Visit is a made-up visit. What is empty is not known.
type Visit struct {
	Country, Language string
	Devices           []string
	Path, Query       string
	At                time.Time
	// PoP chooses the module, if there is a canary.
	PoP string
}

// Explanation is what a PoP would decide, once past any password or limit.
type Explanation struct {
	abi.Decision
	// Module names the one that decided. Failure is why that is not the uploaded one, if it failed.
	Module, Failure string
	// Reasons say of each rule whether the visit meets its conditions, and if not which.
	Reasons []Reason
}

// Reason is about one rule.
type Reason struct {
	Matches bool
	Why     string
}

// Explain runs the deployed module on a visit. It uses up no visit, and counts no click.
func (s *Service) Explain(ctx context.Context, l *link.Link, v Visit) (*Explanation, error) {
	request, err := v.request(l)
	if err != nil {
		return nil, problem.New(problem.InvalidRequest, "%v", err)
	}
	if v.PoP != "" && !s.config.HasPoP(v.PoP) {
		return nil, problem.New(problem.NotFound, "there is no PoP named %.63q", v.PoP)
	}
	d, err := s.Deployment(ctx)
	if err != nil {
		return nil, err
	}
	e := &Explanation{Module: BuiltIn, Reasons: reasons(l, request)}
	if m := d.For(v.PoP); m != nil && request.Active() {
		err := s.decideUploaded(ctx, m, request, &e.Decision)
		if err == nil {
			e.Module = Name(m)
			return e, nil
		}
		e.Failure = firstLine(err)
	}
	if err := s.runner.decide(ctx, s.config, nil, request, &e.Decision); err != nil {
		return nil, fmt.Errorf("run the built-in module: %w", err)
	}
	return e, nil
}

// decideUploaded has a template filled first, as a PoP does.
func (s *Service) decideUploaded(ctx context.Context, m *store.Module, request *abi.Request, d *abi.Decision) error {
	if !sandbox.IsTemplate(request) {
		return s.runner.decide(ctx, s.config, m, request, d)
	}
	chosen := redirect.Decide(request, nil)
	if len(chosen.Location) == 0 {
		*d = chosen
		return nil
	}
	err := s.runner.decide(ctx, s.config, m, new(sandbox.Filled(request, &chosen)), d)
	d.Rule = chosen.Rule
	d.Target = chosen.Target
	return err
}

func (v Visit) request(l *link.Link) (r *abi.Request, err error) {
	record := l.WholeRecord()
	now := v.At.UnixMilli()
	r = &abi.Request{
		Now: now, Random: rand.Uint64(), ExpiresAt: record.ExpiresAt, Status: record.Status, State: record.StateAt(now), //nolint:gosec // chance, not secrecy
		Destination: record.Destination, Code: []byte(l.Code), Behaviour: record.Behaviour,
	}
	if v.Country != "" {
		if v.Country, err = rules.Country(v.Country); err != nil {
			return nil, err
		}
	}
	if v.Language != "" {
		if v.Language, err = rules.Language(v.Language); err != nil {
			return nil, err
		}
	}
	r.Country = []byte(v.Country)
	r.Language = []byte(strings.ToLower(v.Language))
	if r.Traits, err = traitsOf(v.Devices); err != nil {
		return nil, err
	}
	u, err := url.Parse("/" + strings.TrimPrefix(v.Path, "/"))
	if err != nil || len(v.Path)+len(v.Query) > 16<<10 {
		return nil, fmt.Errorf("the path and query are not those of a visit")
	}
	r.Query = []byte(strings.ReplaceAll(strings.TrimPrefix(v.Query, "?"), " ", "%20"))
	r.Query, _ = poplink.CutQRMark(r.Query, new([]byte))
	if u.Path != "/" && l.OwnsPath() {
		r.Path = []byte(u.EscapedPath())
	}
	return r, nil
}

// traitsOf takes a system alone for its usual kind of device: "ios" is a phone unless "tablet" is there too.
func traitsOf(devices []string) (traits abi.Traits, err error) {
	for _, device := range devices {
		if device, err = rules.Device(device); err != nil {
			return 0, err
		}
		traits |= abi.Device(device)
	}
	switch {
	case traits == 0, traits&(abi.Mobile|abi.Tablet|abi.Desktop) != 0:
		return traits, nil
	case traits&(abi.IOS|abi.Android) != 0:
		return traits | abi.Mobile, nil
	default:
		return traits | abi.Desktop, nil
	}
}

func reasons(l *link.Link, r *abi.Request) []Reason {
	var all []Reason
	encoded := rules.Encode(l.Rules)
	for _, written := range l.Rules {
		var rule abi.Rule
		encoded = encoded.Next(&rule)
		unmet := redirect.Unmet(&rule, r)
		all = append(all, Reason{Matches: unmet == redirect.None, Why: why(unmet, written.When, r)})
	}
	return all
}

func why(unmet redirect.Condition, w rules.When, r *abi.Request) string {
	notAmong := func(what string, value []byte, wanted []string) string {
		return fmt.Sprintf("the %s is %s, not %s", what, cmp.Or(string(value), "unknown"), strings.Join(wanted, " or "))
	}
	switch unmet {
	case redirect.Time:
		if time.UnixMilli(r.Now).Before(w.From) {
			return "it applies only from " + w.From.Format(time.RFC3339)
		}
		return "it applied only until " + w.Until.Format(time.RFC3339)
	case redirect.Device:
		return "the device is not " + strings.Join(w.Devices, " or ")
	case redirect.Country:
		return notAmong("country", r.Country, w.Countries)
	case redirect.Language:
		return notAmong("language", r.Language, w.Languages)
	case redirect.Query:
		wanted := url.Values{}
		for name, value := range w.Query {
			wanted.Set(name, value)
		}
		return "the query does not have " + strings.ReplaceAll(wanted.Encode(), "%2A", "*")
	default:
		return "the visit meets all its conditions"
	}
}
