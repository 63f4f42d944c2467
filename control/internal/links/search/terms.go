package search

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/edgehop/edgehop/control/internal/links/alias"
	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/links/readable"
	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/control/internal/store"
)

// A link's line holds its text, folded, between marks that no text has. So a filter
// is found just as a word is.
const (
	ownerMark   = "\x01"
	domainMark  = "\x02"
	tagMark     = "\x03"
	undeleted   = "\x04\x04\x04"
	maxQuery    = 2000 // characters
	maxWords    = 20
	lineEnd     = '\n'
	textBetween = ' '
)

// appendLine writes all that a link can be found by.
func appendLine(line []byte, l *link.Link) []byte {
	line = append(strconv.AppendInt(append(line, ownerMark...), int64(l.Owner), 10), ownerMark...)
	line = append(append(append(line, domainMark...), l.Domain...), domainMark...)
	if l.DeletedAt.IsZero() {
		line = append(line, undeleted...)
	}
	if len(l.Tags) > 0 {
		line = append(line, tagMark+alias.Fold(strings.Join(l.Tags, tagMark))+tagMark...)
	}
	// The slash lets a code be found as it is in a short link.
	line = append(append(line, textBetween, '/'), alias.Fold(l.Code)...)
	for _, text := range [...]string{l.Destination, l.Title, l.ExternalID} {
		line = append(append(line, textBetween), alias.Fold(text)...)
	}
	for _, address := range [...]string{l.Destination, l.Domain} {
		if typed := readable.Address(address); typed != address {
			line = append(append(line, textBetween), alias.Fold(typed)...)
		}
	}
	return line
}

// wordsIn folds a search. A word that is not all ASCII can only be in an address once that is decoded, so it is decoded too.
func wordsIn(text string) []string {
	words := strings.Fields(text)
	for i, word := range words {
		if utf8.RuneCountInString(word) < len(word) {
			words[i] = readable.Address(word)
		}
	}
	return strings.Fields(alias.Fold(strings.Join(words, " ")))
}

// Terms are what a link's line must hold.
type Terms struct {
	all allOf
	// owners, if there are any, are the ways in which the line may begin.
	owners [][]byte
}

// allOf is words that a line must all hold.
type allOf [][]byte

func ownerWord(owner store.Account) string {
	return ownerMark + strconv.FormatInt(int64(owner), 10) + ownerMark
}

// NewTerms asks for each word of a text, anywhere and in any letter case, and for a page's filters.
func NewTerms(text string, page store.Page) (Terms, error) {
	words := wordsIn(text)
	if refusal := problem.CheckLine("a search", strings.Join(words, " "), maxQuery); refusal != nil {
		return Terms{}, refusal
	}
	if len(words) > maxWords {
		return Terms{}, problem.New(problem.InvalidRequest, "a search has up to %d words", maxWords)
	}
	for _, tag := range append([]string{page.Tag}, page.OtherTags...) {
		if tag != "" {
			words = append(words, tagMark+alias.Fold(tag)+tagMark)
		}
	}
	if len(page.Owners) == 1 {
		words = append(words, ownerWord(page.Owners[0])) // so that a scan can leap to it
	}
	if page.Domain != nil {
		words = append(words, domainMark+*page.Domain+domainMark)
	}
	if !page.IncludeDeleted {
		words = append(words, undeleted)
	}
	var terms Terms
	for _, word := range words {
		terms.all = append(terms.all, []byte(word))
	}
	for _, owner := range page.Owners {
		terms.owners = append(terms.owners, []byte(ownerWord(owner)))
	}
	return terms, nil
}

// Match judges a link as it now stands.
func (t Terms) Match(l *link.Link) bool {
	line := appendLine(nil, l)
	return t.all.allIn(line) && t.owns(line)
}

func (t Terms) owns(line []byte) bool {
	return len(t.owners) == 0 || slices.ContainsFunc(t.owners, func(word []byte) bool { return bytes.HasPrefix(line, word) })
}

func (t allOf) allIn(line []byte) bool {
	for _, term := range t {
		if !bytes.Contains(line, term) {
			return false
		}
	}
	return true
}
