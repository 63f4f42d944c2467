package storetest

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/store"
	"github.com/edgehop/edgehop/shared/poplink"
)

func textTests() []func(*suite) {
	return []func(*suite){
		aLinkKeepsAnyTextByteForByte,
		otherKeysAreAnyTextToo,
		namesAndTagsComeInTheOrderOfTheirBytes,
		aLongNameIsFoundBeneathItsPrefix,
	}
}

// noise is lower-case text that does not compress.
func noise(length int) string {
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // it must be the same each time
	text := make([]byte, length)
	for i := range text {
		text[i] = byte('a' + random.IntN(26))
	}
	return string(text)
}

// awkwardTexts would be refused, or taken for each other, by an engine that cut text
// at a NUL or at some length, mended its UTF-8, or read escapes in it.
func awkwardTexts() []string {
	long := noise(poplink.MaxDestination - 1)
	return []string{"a", "a ", "a\x00", "a\x00b", "a\xff", "a\xfe", "a\ufffd", `\x61`, `'"{?}$1%_`, "$a.b", long + "a", long + "b"}
}

func aLinkKeepsAnyTextByteForByte(s *suite) {
	ctx := s.t.Context()
	var links []*link.Link
	for i, text := range awkwardTexts() {
		l := named(uint64(i), link.Alias, text)
		l.Destination = text
		l.Title = text
		l.Tags = []string{text}
		s.ok(s.write(func(tx store.Tx) error {
			if i%2 == 0 {
				return tx.Insert(l, text)
			}
			return errors.Join(tx.Expect([]string{text}, nil), tx.Insert(l, text))
		}))
		links = append(links, l)
	}
	s.wantStored(links...)
	for _, l := range links {
		equal(s, "the aliases with a fold", must(s.AliasesByFold(ctx, l.Code))(s), []string{l.Code})
		equal(s, "the links with a tag", ids(must(s.Newest(ctx, store.Page{Before: math.MaxUint64, Limit: 9, Tag: l.Code}))(s)), []uint64{l.ID})
		s.ok(s.write(func(tx store.Tx) error {
			expectErr := tx.Expect([]string{l.Code}, nil)
			s.wantError("a second link with the name", tx.Insert(named(99, link.Alias, l.Code), l.Code), store.ErrTaken)
			found, err := tx.LinksTo(l.Owner, l.Destination, 9)
			equal(s, "the links to a destination", ids(found), []uint64{l.ID})
			return errors.Join(expectErr, err)
		}))
		l.Tags = nil
		l.Takedown = link.Takedown{At: hour(1), Reason: l.Code}
		s.update(l)
	}
	s.wantStored(links...)
	equal(s, "the tags that are left", s.tags(0, "", 99), nil)

	var paged []string
	for page := must(s.Names(ctx, "", 1))(s); len(page) > 0 && len(paged) <= len(links); page = must(s.Names(ctx, page[0], 1))(s) {
		paged = append(paged, page[0])
	}
	equal(s, "the names, a page for each", slices.Sorted(slices.Values(paged)), slices.Sorted(slices.Values(awkwardTexts())))
}

func otherKeysAreAnyTextToo(s *suite) {
	ctx := s.t.Context()
	texts := awkwardTexts()
	for i, text := range texts {
		s.ok(s.write(func(tx store.Tx) error {
			return errors.Join(notes.Put(tx, text, "replaced"), notes.Put(tx, text, text), tx.Remember(store.Admin, text, reply(i)),
				tx.Audit(store.AuditEntry{At: hour(0), Actor: text, Target: text}))
		}))
	}
	some := must(notes.Some(ctx, s, texts))(s)
	equal(s, "the keys, a page for each", slices.Sorted(slices.Values(s.pagedKeys(notes.Kind, ""))), slices.Sorted(slices.Values(texts)))
	for i, text := range texts {
		s.wantReply(store.Admin, text, new(reply(i)))
		equal(s, "a document", *must(notes.Read(ctx, s, text))(s), text)
		equal(s, "one of several documents", some[text], text)
		var targets []string
		for _, e := range must(s.AuditLog(ctx, store.AuditPage{Before: math.MaxUint64, Limit: 9, Actor: text}))(s) {
			targets = append(targets, e.Target)
		}
		equal(s, "an actor's targets", targets, []string{text})
	}
}

func namesAndTagsComeInTheOrderOfTheirBytes(s *suite) {
	tags := []string{"-z", "10", "9", "_", "a", "a\x00", "a b", "a-c", "ab", "z", "é", "\uff5e", "🍩"}
	names := slices.Sorted(slices.Values(append([]string{"B", "Z", "\xff"}, tags...)))
	for i, name := range slices.Backward(names) {
		l := named(uint64(i), link.Alias, name)
		if slices.Contains(tags, name) {
			l.Tags = []string{name}
		}
		s.insert(l)
	}
	for i, after := range names {
		equal(s, fmt.Sprintf("the names after %q", after), must(s.Names(s.t.Context(), after, 99))(s), names[i+1:])
	}
	equal(s, "the tags", s.tags(0, "", 99), tags)
}

func aLongNameIsFoundBeneathItsPrefix(s *suite) {
	stem := noise(5000)
	long := named(1, link.Alias, "docs/"+stem+"/b/page")
	s.insert(long)
	s.ok(s.write(func(tx store.Tx) error {
		for _, prefix := range []string{"docs/", "docs/" + stem + "/", "docs/" + stem + "/b/"} {
			name, err := tx.NameWithPrefix(prefix)
			s.wantError("a prefix of the name", err, nil)
			equal(s, "the name", name, long.Code)
		}
		_, err := tx.NameWithPrefix("docs/" + stem + "/a/")
		s.wantError("another prefix", err, store.ErrNotFound)
		return nil
	}))
}
