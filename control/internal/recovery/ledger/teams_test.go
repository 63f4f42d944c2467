package ledger_test

import (
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts"
	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/testkit"
)

func TestALostLimitedKeyIsNeverAdoptedWithoutItsLimits(t *testing.T) {
	t.Parallel()
	lost, restored := restore(t, "ours"), restore(t, "ours")
	lost.write(func(tx store.Tx) error {
		return store.Keys.Save(tx, store.Key{ID: "sender", Account: store.Admin, SecretHash: []byte("sender"), Scopes: []store.Scope{access.LinksCreate}})
	})
	restored.merge(lost.pages()...)

	people := testkit.Get(accounts.Open(t.Context(), restored.db, time.Now))(t)
	testkit.Equal(t, testkit.Get(people.AdoptFileKey(t.Context(), "folder", []byte("sender")))(t).Works, false)
}

func TestTheLedgerLowersAnAdminToEditorAndRaisesNoMemberToIt(t *testing.T) {
	t.Parallel()
	as := func(role store.Role) func(store.Tx) error {
		return func(tx store.Tx) error {
			return store.Profiles.Save(tx, store.Profile{ID: ann, Name: "ann", Role: role})
		}
	}
	for inBackup, want := range map[store.Role]store.Role{store.RoleAdmin: store.RoleEditor, store.RoleMember: store.RoleMember} {
		lost, restored := restore(t, "ours"), restore(t, "ours")
		testkit.OK(t, restored.db.Write(t.Context(), as(inBackup)))
		lost.write(as(store.RoleEditor))
		restored.merge(lost.pages()...)
		testkit.Equal(t, restored.profile("ann").Role, want)
	}
}
