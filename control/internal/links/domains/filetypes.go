package domains

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"io"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/edgehop/edgehop/control/internal/problem"
	"github.com/edgehop/edgehop/shared/wire"
)

// mediaTypeOf judges a file by its name and its bytes, never by what its sender said of it.
func mediaTypeOf(name wire.DomainFileName, data []byte) (string, *problem.Error) {
	switch name {
	case wire.AppleAppSiteAssociation, wire.AssetLinks:
		if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
			return "", problem.New(problem.InvalidRequest, "%s must be JSON, in UTF-8 with no byte order mark: %v", name, err)
		}
		return "application/json", nil
	case wire.SecurityTxt, wire.RobotsTxt:
		if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
			return "", problem.New(problem.InvalidRequest, "%s must be text in UTF-8", name)
		}
		return "text/plain; charset=utf-8", nil
	case wire.Favicon: // browsers take more kinds of icon than can be told here
		return cmp.Or(imageTypeOf(data), "image/x-icon"), nil
	default:
		if mediaType := imageTypeOf(data); mediaType != "" {
			return mediaType, nil
		}
		return "", problem.New(problem.InvalidRequest, "a logo must be a PNG, JPEG, GIF, WebP or SVG image")
	}
}

// imageTypeOf is empty for what is no image.
func imageTypeOf(data []byte) string {
	if detected := http.DetectContentType(data); strings.HasPrefix(detected, "image/") {
		return detected
	}
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil } // only a name in ASCII is wanted
	for {
		token, err := decoder.RawToken()
		if err != nil {
			return ""
		}
		if root, ok := token.(xml.StartElement); ok {
			if root.Name.Local != "svg" {
				return ""
			}
			return "image/svg+xml"
		}
	}
}
