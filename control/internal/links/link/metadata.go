package link

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/edgehop/edgehop/control/internal/problem"
)

// Limits on what a program keeps with a link.
const (
	MaxExternalID    = 255     // characters
	MaxMetadata      = 8 << 10 // bytes of JSON, without its spaces
	MaxMetadataDepth = 10
)

// Metadata is the text of a JSON object, and is empty for none. Once it has been checked it has no spaces
// and its keys are sorted, so that equal objects are equal text.
type Metadata string

// MarshalJSON writes the object itself.
func (m Metadata) MarshalJSON() ([]byte, error) {
	if m == "" {
		return []byte("{}"), nil
	}
	return []byte(m), nil
}

// UnmarshalJSON takes any value, and leaves it to Settings.Check to refuse what is not an object.
func (m *Metadata) UnmarshalJSON(data []byte) error {
	if string(data) != "null" {
		*m = Metadata(data)
	}
	return nil
}

// Check returns the metadata as it is stored. Numbers keep their digits.
func (m Metadata) Check() (Metadata, *problem.Error) {
	if strings.TrimSpace(string(m)) == "" {
		return "", nil
	}
	var compact bytes.Buffer
	if json.Compact(&compact, []byte(m)) != nil || compact.Bytes()[0] != '{' {
		return "", invalid("metadata", `metadata is a JSON object, such as {"order": "A-17"}`)
	}
	// An escape takes up to six bytes for one.
	if compact.Len() > 6*MaxMetadata {
		return "", errLongMetadata(compact.Len())
	}
	sorted, depth := sortedJSON(&compact)
	switch {
	case depth > MaxMetadataDepth:
		return "", invalid("metadata", "the metadata is nested %d deep, and the limit is %d", depth, MaxMetadataDepth)
	case len(sorted) > MaxMetadata:
		return "", errLongMetadata(len(sorted))
	case sorted == "{}":
		return "", nil
	default:
		return Metadata(sorted), nil
	}
}

func errLongMetadata(size int) *problem.Error {
	return invalid("metadata", "the metadata is %d bytes of JSON, and the limit is %d", size, MaxMetadata)
}

// sortedJSON writes valid JSON again with its keys in order, and says how deeply it nests.
func sortedJSON(valid *bytes.Buffer) (text string, depth int) {
	var value any
	decoder := json.NewDecoder(valid)
	decoder.UseNumber()
	_ = decoder.Decode(&value) // it is valid
	var sorted strings.Builder
	encoder := json.NewEncoder(&sorted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // what was decoded encodes
	return strings.TrimSpace(sorted.String()), depthOf(value)
}

func depthOf(value any) int {
	deepest := 0
	switch value := value.(type) {
	case map[string]any:
		for _, member := range value {
			deepest = max(deepest, depthOf(member))
		}
	case []any:
		for _, element := range value {
			deepest = max(deepest, depthOf(element))
		}
	default:
		return 0
	}
	return deepest + 1
}

// checkReferences judges what a program keeps with the link.
func (s *Settings) checkReferences() *problem.Error {
	s.ExternalID = strings.TrimSpace(s.ExternalID)
	if refusal := problem.CheckLine("an external ID", s.ExternalID, MaxExternalID); refusal != nil {
		return refusal.In("externalId")
	}
	var refusal *problem.Error
	s.Metadata, refusal = s.Metadata.Check()
	return refusal
}
