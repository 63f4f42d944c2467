package links

import (
	"strings"

	"github.com/edgehop/edgehop/control/internal/links/link"
	"github.com/edgehop/edgehop/control/internal/problem"
)

// Precondition is what must hold for a change to be made. It is judged within the change's transaction.
// Each field is empty, or "*" for any undeleted link, or ETags with commas between them.
type Precondition struct {
	Match, NoneMatch string
}

// check takes nil if there is no link.
func (p Precondition) check(l *link.Link) *problem.Error {
	switch {
	case p.Match != "" && l == nil:
		return problem.New(problem.PreconditionFailed, "there is no such link, so If-Match does not hold")
	case p.Match != "" && !matches(p.Match, l):
		return problem.New(problem.PreconditionFailed, "the link %q has changed since that ETag was read: get it again", l.Code)
	case p.NoneMatch != "" && l != nil && matches(p.NoneMatch, l):
		return problem.New(problem.PreconditionFailed, "the link %q exists, so If-None-Match does not hold", l.Code)
	default:
		return nil
	}
}

// matches forgives the quotes that a shell drops, and the W/ that a proxy adds when it compresses a reply.
func matches(etags string, l *link.Link) bool {
	own := strings.Trim(l.ETag(), `"`)
	for etag := range strings.SplitSeq(etags, ",") {
		etag = strings.TrimPrefix(strings.TrimSpace(etag), "W/")
		if etag == "*" && l.DeletedAt.IsZero() || strings.Trim(etag, `"`) == own {
			return true
		}
	}
	return false
}
