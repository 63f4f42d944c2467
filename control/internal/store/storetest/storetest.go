// Package storetest is the conformance suite that every store.Store must pass.
package storetest

import (
	"errors"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
)

// Opener opens one database, as often as it is called.
type Opener func() (store.Store, error)

// Run tests an engine. newDatabase makes an empty database that lasts as long as its test.
func Run(t *testing.T, newDatabase func(*testing.T) Opener) {
	for _, test := range slices.Concat([]func(*suite){
		aLinkReadsBackWholeAfterARestart,
		optionsAndVisitsReadBackAfterARestart,
		aNameIsTakenExactlyAndForGood,
		onlyAliasesAreFoundByTheirFoldedForm,
		linksByIDAreThoseThatExist,
		namesComeInPages,
		linksComeInPagesNewestFirst,
		linksAreCountedTogetherAndByOwner,
		linksToADestinationAreTheOwnersUndeletedOnes,
		aSweepBlanksTheLongDeadAndKeepsTheirCodes,
		aFailedWriteLeavesNothing,
		concurrentWritesMakeADenseOrderedLog,
		failedWritesDoNotHarmThoseBesideThem,
		theLogCarriesEachWholeState,
		changesComeInBoundedRuns,
		aPositionContinuesOnlyWithinItsTerm,
		aPositionIsInTheHistoryUntilItsTermIsForgotten,
		aTrimmedLogContinuesOnlyFromWhatIsLeft,
		repliesAreKeptPerOwnerUntilForgotten,
		theCounterChangesAtomically,
		theAuditLogIsFilteredPagedAndForgottenOldestFirst,
		aTakenDownLinkIsNeitherReusedNorSweptUntilItIsRestored,
		eachDomainHasItsOwnNames,
		aNewStoreHasOnlyTheAdmin,
		documentsAreKeptByKindAndKey,
		documentsAreSelectedByPrefixInPages,
		partsAreReplacedAndDeletedWithTheirDocument,
		pagesAreFilteredByDomainTagAndOwnerInEitherOrder,
		lookupsFollowEditsMovesAndSweeps,
	}, nodeTests(), textTests()) {
		t.Run(nameOf(test), func(t *testing.T) {
			s := &suite{t: t, open: newDatabase(t)}
			s.Store = must(s.open())(s)
			t.Cleanup(func() { s.ok(s.Close()) })
			test(s)
		})
	}
}

func nameOf(test func(*suite)) string {
	return strings.TrimPrefix(path.Ext(runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name()), ".")
}

// suite is one test's store.
type suite struct {
	store.Store
	t    *testing.T
	open Opener
}

func (s *suite) restart() {
	s.t.Helper()
	s.ok(s.Close())
	s.Store = must(s.open())(s)
}

func (s *suite) ok(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *suite) wantError(what string, got, want error) {
	s.t.Helper()
	if !errors.Is(got, want) {
		s.t.Errorf("%s: got error %v, want %v", what, got, want)
	}
}

// must takes the suite second, so that a call's two results can be its arguments.
func must[T any](value T, err error) func(*suite) T {
	return func(s *suite) T {
		s.t.Helper()
		s.ok(err)
		return value
	}
}

func equal[T any](s *suite, what string, got, want T) {
	s.t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		s.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// hour returns a time that uses all the precision that a store keeps.
func hour(n int) time.Time { return time.Date(2030, time.January, 1, n, 0, 0, 123e6, time.UTC) }

func generated(id uint64) *link.Link {
	return &link.Link{
		ID: id, Code: fmt.Sprintf("g%06d", id), Owner: store.Admin, CreatedAt: hour(0), UpdatedAt: hour(0),
		Settings: link.Settings{Destination: "https://e.example/", RedirectStatus: link.DefaultRedirectStatus},
	}
}

func named(id uint64, kind link.Kind, code string) *link.Link {
	l := generated(id)
	l.Kind = kind
	l.Code = code
	return l
}

func insert(tx store.Tx, l *link.Link) error {
	if l.Kind == link.Alias {
		return tx.Insert(l, strings.ToLower(l.Code))
	}
	return tx.Insert(l, "")
}

func (s *suite) write(fn func(store.Tx) error) error { return s.Write(s.t.Context(), fn) }

func (s *suite) insert(links ...*link.Link) {
	s.t.Helper()
	for _, l := range links {
		s.ok(s.write(func(tx store.Tx) error { return insert(tx, l) }))
	}
}

func (s *suite) update(l *link.Link) {
	s.t.Helper()
	s.ok(s.write(func(tx store.Tx) error { return tx.Update(l) }))
}

func (s *suite) delete(l *link.Link, at time.Time) {
	s.t.Helper()
	l.DeletedAt = at
	s.update(l)
}

// wantStored checks that the links read back as they are given.
func (s *suite) wantStored(links ...*link.Link) {
	s.t.Helper()
	for _, l := range links {
		equal(s, "link by ID", must(s.Link(s.t.Context(), l.ID))(s), l)
		if l.Kind != link.Generated {
			equal(s, "link by name", must(s.LinkByName(s.t.Context(), l.Key()))(s), l)
		}
	}
}

func (s *suite) wantAbsent(l *link.Link) {
	s.t.Helper()
	_, err := s.Link(s.t.Context(), l.ID)
	s.wantError("link by ID", err, store.ErrNotFound)
	_, err = s.LinkByName(s.t.Context(), l.Code)
	s.wantError("link by name", err, store.ErrNotFound)
}

func ids(links []link.Link) (ids []uint64) {
	for _, l := range links {
		ids = append(ids, l.ID)
	}
	return ids
}
