// Package client calls the API, for the command line and for tests.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/edgehop/edgehop/control/internal/api"
	"github.com/edgehop/edgehop/control/internal/links"
)

// maxReply is above a full page of the longest links.
const maxReply = 256 << 20

// Client is safe for concurrent use. It names a link by its link.Key.
// A refusal comes back as an *api.Problem.
type Client struct {
	URL  string
	Key  string
	HTTP *http.Client
	// Match, if not empty, lets the code in a key be whatever a person has pasted.
	Match links.Match
	// Conditions, if there are any, guard each call.
	Conditions api.Conditions
	// Err, if not nil, is why the client could not be set up. Every call returns it.
	Err error
}

func pageQuery(p api.Paging) url.Values {
	return url.Values{"cursor": {p.Cursor}, "limit": {strconv.Itoa(p.Limit)}}
}

// queryOf leaves out the parameters that are empty.
func queryOf(query url.Values) string {
	maps.DeleteFunc(query, func(_ string, values []string) bool { return len(values) == 0 || values[0] == "" })
	return "?" + query.Encode()
}

func waitQuery(wait time.Duration) string { return "?wait=" + url.QueryEscape(wait.String()) }

func send[Out, In any](ctx context.Context, c *Client, method, path string, in In) (*Out, error) {
	body, err := json.Marshal(in)
	if err != nil {
		return nil, err
	}
	return call[Out](ctx, c, method, path, bytes.NewReader(body))
}

func call[Out any](ctx context.Context, c *Client, method, path string, body io.Reader) (*Out, error) {
	request, err := c.newRequest(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.HTTP.Do(request)
	if err != nil && ctx.Err() != nil {
		return nil, fmt.Errorf("stopped waiting for the control plane, which may still carry the request out: %w", ctx.Err())
	}
	if err != nil {
		return nil, c.unreachable(err)
	}
	defer response.Body.Close()

	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, c.refusal(response)
	}
	out := new(Out)
	if response.StatusCode != http.StatusNoContent && decode(response, out) != nil {
		return nil, c.stranger(response)
	}
	return out, nil
}

// do is call for a request and a reply that have no body.
func (c *Client) do(ctx context.Context, method, path string) error {
	_, err := call[struct{}](ctx, c, method, path, nil)
	return err
}

// stream returns the body of a reply of some type. Only ctx limits its time, which grows with the number of links.
func (c *Client) stream(ctx context.Context, method, path string, body io.Reader, contentType string) (io.ReadCloser, error) {
	request, err := c.newRequest(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", contentType)
	if body != nil {
		request.Header.Set("Content-Type", "application/octet-stream")
		request.Header.Set("Expect", "100-continue") // so that a refusal is not lost behind a long upload
	}
	patient := *c.HTTP
	patient.Timeout = 0
	response, err := patient.Do(request)
	if err != nil && ctx.Err() != nil {
		return nil, fmt.Errorf("stopped waiting for the control plane: %w", ctx.Err())
	}
	if err != nil {
		return nil, c.unreachable(err)
	}
	if response.StatusCode == http.StatusOK && response.Header.Get("Content-Type") == contentType {
		return response.Body, nil
	}
	defer response.Body.Close()
	return nil, c.refusal(response)
}

func (c *Client) newRequest(ctx context.Context, method, path string, body io.Reader) (*http.Request, error) {
	if c.Err != nil {
		return nil, c.Err
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(c.URL, "/")+path, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.Key)
	for name, value := range map[string]string{"If-Match": c.Conditions.IfMatch, "If-None-Match": c.Conditions.IfNoneMatch} {
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	return request, nil
}

func decode[Out any](response *http.Response, out *Out) error {
	return json.NewDecoder(io.LimitReader(response.Body, maxReply)).Decode(out)
}

// refusal reads a reply that is not the one asked for.
func (c *Client) refusal(response *http.Response) error {
	if p := new(api.Problem); decode(response, p) == nil && p.Detail != "" {
		return p
	}
	return c.stranger(response)
}

func (c *Client) stranger(response *http.Response) error {
	return fmt.Errorf("%s answered %s, but not as Edgehop's API would: check that this is the server's --listen address", c.URL, response.Status)
}

func (c *Client) unreachable(err error) error {
	if ofFile, ok := errors.AsType[*fs.PathError](err); ok { // the file that was being sent
		return ofFile
	}
	return fmt.Errorf("cannot reach the control plane at %s: %w; check that \"edgehop serve\" is running there", c.URL, errors.Unwrap(err))
}
