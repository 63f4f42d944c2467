package storetest

import (
	"errors"
	"math"
	"slices"

	"github.com/edgehop/edgehop/control/internal/store"
)

func (s *suite) audit(entries ...store.AuditEntry) {
	s.t.Helper()
	s.ok(s.write(func(tx store.Tx) (err error) {
		for _, e := range entries {
			err = errors.Join(err, tx.Audit(e))
		}
		return err
	}))
}

func (s *suite) auditLog() []store.AuditEntry {
	s.t.Helper()
	return must(s.AuditLog(s.t.Context(), store.AuditPage{Before: math.MaxUint64, Limit: 10}))(s)
}

func theAuditLogIsFilteredPagedAndForgottenOldestFirst(s *suite) {
	zero := new(uint64(0)) // a link's ID like any other
	all := []store.AuditEntry{
		{At: hour(1), Actor: "ana", Key: "k", Action: "link.create", Target: "구글", Link: zero, After: []byte(`{"a":1}`)},
		{At: hour(2), Actor: "(start)", Action: "key.revoke", Target: "k", Before: []byte(`{"b":2}`)},
		{At: hour(3), Actor: "ana", Link: new(uint64(7))},
		{At: hour(4), Actor: "admin", Link: zero, Before: []byte(`{"a":1}`), After: []byte(`{"a":2}`)},
	}
	s.audit(all...)
	slices.Reverse(all)
	for i, e := range s.auditLog() {
		all[i].ID = e.ID
		equal(s, "whether there was nothing before", e.Before == nil, all[i].Before == nil)
	}
	for what, c := range map[string]struct {
		page store.AuditPage
		want []store.AuditEntry
	}{
		"all":           {store.AuditPage{Before: math.MaxUint64, Limit: 9}, all},
		"a later page":  {store.AuditPage{Before: all[0].ID, Limit: 2}, all[1:3]},
		"an actor's":    {store.AuditPage{Before: math.MaxUint64, Limit: 2, Actor: "ana"}, []store.AuditEntry{all[1], all[3]}},
		"a link's":      {store.AuditPage{Before: math.MaxUint64, Limit: 2, Link: zero}, []store.AuditEntry{all[0], all[3]}},
		"a key's":       {store.AuditPage{Before: math.MaxUint64, Limit: 9, Key: "k"}, all[3:]},
		"an action's":   {store.AuditPage{Before: math.MaxUint64, Limit: 9, Action: "key.revoke"}, all[2:3]},
		"two subjects'": {store.AuditPage{Before: math.MaxUint64, Limit: 9, Subjects: []string{"key", "link"}}, all[2:]},
		"a subject's":   {store.AuditPage{Before: math.MaxUint64, Limit: 9, Subjects: []string{"lin", "key"}, Actor: "(start)"}, all[2:3]},
		"a period's":    {store.AuditPage{Before: math.MaxUint64, Limit: 9, Since: hour(2), Until: hour(4)}, all[1:3]},
		"those of both": {store.AuditPage{Before: math.MaxUint64, Limit: 2, Actor: "ana", Link: zero}, all[3:]},
	} {
		equal(s, what, must(s.AuditLog(s.t.Context(), c.page))(s), c.want)
	}

	for _, want := range []int{1, 1, 0} {
		equal(s, "entries forgotten", must(s.ForgetAudit(s.t.Context(), hour(3), 1))(s), want)
	}
	equal(s, "entries left", s.auditLog(), all[:2])
	must(s.ForgetAudit(s.t.Context(), hour(9), 10))(s)
	s.audit(store.AuditEntry{At: hour(9)})
	equal(s, "whether IDs go on growing", s.auditLog()[0].ID > all[0].ID, true)
}
