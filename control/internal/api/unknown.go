package api

import (
	"context"
	"net/http"
	"time"

	"github.com/edgehop/edgehop/control/internal/accounts/access"
	"github.com/edgehop/edgehop/control/internal/clicks/unknown"
)

func (s *server) mountUnknownCodes() {
	route(s, "Analytics", endpoint{"listUnknownCodes", http.MethodGet, "/v1/unknown-codes", "List the codes that visitors most often ask for, and that have no link", overseers},
		s.listUnknownCodes, needs(access.ClicksRead))
}

// UnknownCode is a code that has no link. It is a stranger's text.
type UnknownCode struct {
	Code        string    `json:"shortCode"`
	Host        string    `json:"domain"`
	ShortURL    string    `json:"shortUrl"`
	Requests    uint64    `json:"requests"`
	LastAskedAt time.Time `json:"lastAskedAt"`
}

// UnknownCodeList has the most asked for first.
type UnknownCodeList struct {
	Codes []UnknownCode `json:"codes" nullable:"false"`
}

type unknownCodesInput struct {
	Limit int `query:"limit" default:"50" minimum:"1" maximum:"1000"`
}

func (s *server) listUnknownCodes(ctx context.Context, in *unknownCodesInput) (*reply[UnknownCodeList], error) {
	codes, err := s.UnknownCodes.List(ctx, actorOf(ctx), in.Limit)
	return &reply[UnknownCodeList]{UnknownCodeList{each(codes, func(c unknown.Code) UnknownCode { return UnknownCode(c) })}}, err
}
