package store_test

import (
	"errors"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/control/internal/store/sqlite"
	"github.com/edgehop/edgehop/shared/blocklist"
	"github.com/edgehop/edgehop/shared/testkit"
)

func open(t *testing.T) store.Store {
	db := testkit.Get(sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "edgehop.db")))(t)
	t.Cleanup(func() { testkit.OK(t, db.Close()) })
	return db
}

func hour(n int) time.Time { return time.Date(2030, time.January, 1, n, 0, 0, 123e6, time.UTC) }

func TestTimesAreKeptInUTCToTheMillisecond(t *testing.T) {
	db := open(t)
	fine := hour(1).Add(456 * time.Microsecond).In(time.FixedZone("", 3600))
	given := store.Webhook{ID: "w", CreatedAt: fine, WebhookProgress: store.WebhookProgress{RetryAt: fine}}
	testkit.OK(t, db.Write(t.Context(), func(tx store.Tx) error { return store.Webhooks.Save(tx, given) }))
	w := testkit.Get(store.Webhooks.Read(t.Context(), db, "w"))(t)
	testkit.Equal(t, []string{w.CreatedAt.String(), w.RetryAt.String()}, []string{hour(1).String(), hour(1).String()})
	testkit.Equal(t, w.FailedAt.IsZero(), true)
}

func TestTheFirstOnlyValueStays(t *testing.T) {
	db := open(t)
	for _, fresh := range []string{"first", "second"} {
		testkit.Equal(t, string(testkit.Get(store.ACMEKey.Keep(t.Context(), db, []byte(fresh)))(t)), "first")
	}
}

func TestASubjectLeadsToOneLoginUntilThatIsUnpinned(t *testing.T) {
	db := open(t)
	put := func(l store.Login) error {
		return db.Write(t.Context(), func(tx store.Tx) error { return store.PutLogin(tx, l) })
	}
	subject := store.Subject{Issuer: "https://id.example", ID: "7"}
	ana := store.Login{Account: 2, SSO: subject}
	bob := store.Login{Account: 3, SSO: subject}
	testkit.OK(t, put(ana), put(ana))
	testkit.Equal(t, errors.Is(put(bob), store.ErrTaken), true)
	testkit.Equal(t, testkit.Get(store.LoginBySubject(t.Context(), db, subject))(t), &ana)

	testkit.OK(t, put(store.Login{Account: ana.Account}))
	for _, nobody := range []store.Subject{subject, {}} {
		_, err := store.LoginBySubject(t.Context(), db, nobody)
		testkit.Equal(t, errors.Is(err, store.ErrNotFound), true)
	}
	testkit.OK(t, put(bob))
	testkit.Equal(t, testkit.Get(store.LoginBySubject(t.Context(), db, subject))(t), &bob)
}

func TestTicketsAreTrimmedByAccountAndKindLeastLatelyUsedFirst(t *testing.T) {
	db := open(t)
	var made byte
	put := func(account store.Account, kind store.TicketKind, used int) store.Ticket {
		made++
		ticket := store.Ticket{SecretHash: []byte{0, made}, Kind: kind, Account: account, UsedAt: hour(used), ExpiresAt: hour(9)}
		testkit.OK(t, db.Write(t.Context(), func(tx store.Tx) error { return store.PutTicket(tx, ticket) }))
		return ticket
	}
	revived := put(2, store.Session, 1)
	link := put(2, store.OneTimeLink, 0)
	others := put(22, store.Session, 0)
	put(2, store.Session, 2)
	recent := put(2, store.Session, 3)
	deleted := put(2, store.Session, 4)
	revived.UsedAt = hour(5)
	testkit.OK(t, db.Write(t.Context(), func(tx store.Tx) error {
		return errors.Join(store.PutTicket(tx, revived), store.DeleteTicket(tx, deleted.SecretHash), store.TrimTickets(tx, 2, store.Session, 2))
	}))
	testkit.Equal(t, testkit.Get(store.Tickets.List(t.Context(), db))(t), []store.Ticket{revived, link, others, recent})
}

func TestABlocksKeyGivesBackItsEntry(t *testing.T) {
	want := blocklist.Entry{Host: "e.example", Path: "/a b\xff"}
	entry, effect := store.ParseBlockKey(store.BlockKey(want, blocklist.Allow))
	testkit.Equal(t, entry, want)
	testkit.Equal(t, effect, blocklist.Allow)
}

// These types are stored under their fields' names, so to rename one takes a migration. To add one does not.
func TestStoredFieldsKeepTheirNames(t *testing.T) {
	for stored, names := range map[reflect.Type]string{
		reflect.TypeFor[store.GeoIP]():             "File Subscription Retired ChangedAt",
		reflect.TypeFor[store.GeoIPFile]():         "ID Hash Size Type BuiltAt Cities",
		reflect.TypeFor[store.GeoIPPiece]():        "File Place",
		reflect.TypeFor[store.GeoIPSubscription](): "URL Refresh ETag LastModified CheckedAt Failure Failures",

		reflect.TypeFor[store.Secrets]():     "CodeKey SigningSeed CACert CAKey",
		reflect.TypeFor[store.PoP]():         "Name SecretHash CreatedAt LastSeen Seq Placement Contact Level",
		reflect.TypeFor[store.Domain]():      "Name Origin RootURL NotFoundURL CreatedAt AliasOf Teams RootStatus NotFoundStatus BrandName BrandColor",
		reflect.TypeFor[store.DomainFile]():  "Domain Name MediaType Data UpdatedAt",
		reflect.TypeFor[store.Certificate](): "Name Own Directory Chain Key",
		reflect.TypeFor[store.Profile]():     "ID Name Role CreateRate Suspended CreatedAt Teams Groups FormerNames SuspendedAt Removed",
		reflect.TypeFor[store.Key]():         "ID Account Name SecretHash CreatedAt RevokedAt MadeBy Scopes ExpiresAt",
		reflect.TypeFor[store.Share]():       "ID SecretHash Name Account MadeBy CreatedAt Domain Code Filters Range From To Zone",
		reflect.TypeFor[store.Login]():       "Account PasswordHash SSO SignedInAt",
		reflect.TypeFor[store.Subject]():     "Issuer ID",
		reflect.TypeFor[store.Ticket]():      "SecretHash Kind Account UsedAt ExpiresAt",
		reflect.TypeFor[store.Module]():      "ID PoP Hash Size PushedAt",
		reflect.TypeFor[store.Block]():       "Entry Effect Note CreatedAt Rank",
		reflect.TypeFor[blocklist.Entry]():   "Host Path",
		reflect.TypeFor[store.List]():        "Name Effect URL Refresh Entries Skipped Digest UpdatedAt CheckedAt Failure",
		reflect.TypeFor[store.AbuseReport](): "Link Count FirstAt LastAt Notes",
		reflect.TypeFor[store.Webhook]():     "ID URL Secret Events CreatedAt Cursor Failures Strikes RetryAt Delivered Abandoned Missed DeliveredAt FailedAt LastError",
	} {
		for name := range strings.FieldsSeq(names) {
			if _, found := stored.FieldByName(name); !found {
				t.Errorf("%s has lost its field %s", stored, name)
			}
		}
	}
}
