package signin

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
)

// groupsOf returns a person's groups at the provider. It is nil only if no team follows any.
// Providers leave the claim out for someone who has none, so a missing claim means none.
func (s *Service) groupsOf(ctx context.Context, who *person) ([]string, error) {
	if !s.c.Accounts.FollowsGroups() {
		return nil, nil
	}
	name := cmp.Or(s.provider.GroupsClaim, "groups")
	claim := who.all[name]
	if claim == nil {
		info, err := s.provider.userInfo(ctx, who)
		var said map[string]json.RawMessage
		if info != nil {
			err = info.Claims(&said)
		}
		if err != nil {
			return nil, fmt.Errorf("the ID token has no %s claim, and %w", name, err)
		}
		claim = said[name]
	}
	if claim == nil {
		s.c.Log.Warn("the provider named no groups for someone, who is thus in no team that follows groups; if they have some, check --oidc-groups-claim and --oidc-scopes",
			"claim", name, "email", who.claims.Email)
		return []string{}, nil
	}
	var groups []string
	if json.Unmarshal(claim, &groups) == nil {
		return append([]string{}, groups...), nil
	}
	var only string // as AD FS sends a single group
	if json.Unmarshal(claim, &only) != nil {
		return nil, fmt.Errorf("the %s claim is neither a name nor a list of names", name)
	}
	return []string{only}, nil
}
