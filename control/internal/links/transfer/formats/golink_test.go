package formats_test

import (
	"fmt"
	"testing"

	"github.com/edgehop/edgehop/control/internal/links/link"
)

func golinkRow(long string) string { return fmt.Sprintf(`{"Short":"s","Long":%q}`+"\n", long) }

func TestGolinksSimpleTemplatesBecomeLinksThatDoTheSame(t *testing.T) {
	for long, want := range map[string]link.Settings{
		"https://e.example/PROJ-{{.Path}}":                      {Destination: "https://e.example/PROJ-{path}", Template: true},
		"https://e.example/?q={{ QueryEscape .Path }}":          {Destination: "https://e.example/?q={path}", Template: true},
		"https://e.example/{{.Path | PathEscape}}":              {Destination: "https://e.example/{path}", Template: true},
		"https://e.example/{{if .Path}}{{.Path}}{{end}}":        {Destination: "https://e.example/{path}", Template: true},
		"https://e.example/?q={{with .Path}}{{.}}{{end}}":       {Destination: "https://e.example/?q={path}", Template: true},
		"https://e.example/docs{{with .Path}}/{{.}}{{end}}":     {Destination: "https://e.example/docs", ForwardPath: true},
		"https://e.example/docs{{if .Path}}/{{.Path}}{{ end }}": {Destination: "https://e.example/docs", ForwardPath: true},
	} {
		want.ForwardQuery = true
		read(t, golinkRow(long)).want(entry{Code: "s", Settings: want})
	}
	for _, long := range []string{"https://e.example/{{if .Path}}search?q={{.Path}}{{end}}", "https://e.example/{{ToLower .Path}}", "https://e.example/{1}/{{.Path}}"} {
		read(t, golinkRow(long)).wantRefusal(1, "Go template")
	}
}

func TestAppLinksAreReadAsTheyAreAndAColumnOfOtherTemplatesIsIgnored(t *testing.T) {
	read(t, "alias,url,template\nmail,mailto:ana@e.example,Spring letter\ncall,tel:123,\nbug,https://e.example/{1},yes\n").want(
		entry{Code: "mail", Settings: link.Settings{Destination: "mailto:ana@e.example"}},
		entry{Code: "call", Settings: link.Settings{Destination: "tel:123"}},
		entry{Code: "bug", Settings: link.Settings{Destination: "https://e.example/{1}", Template: true}},
	)
}
