package dashboard

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/edgehop/edgehop/shared/plaintext"
)

//go:embed templates static icons.txt
var kitFiles embed.FS

// Area is a set of templates, beside the components, and of the styles and scripts that its pages load.
type Area struct {
	assets    assets
	templates *template.Template // only ever cloned
	renderers sync.Pool
}

// renderer is a copy of an area's templates whose functions know one call at a time.
type renderer struct {
	templates *template.Template
	call      *Call
}

func (s *Site) openKit() *Area {
	t := template.New("").Option("missingkey=error").Funcs(componentFuncs()).Funcs(fieldFuncs()).Funcs(formatFuncs()).Funcs(new(renderer).funcs())
	return &Area{assets: s.publish(kitFiles, assets{}), templates: template.Must(t.ParseFS(kitFiles, "templates/*.html"))}
}

// Area reads templates/*.html, which may call funcs, and static/*.css and static/*.js if there are any.
// It panics if a template is malformed.
func (s *Site) Area(files fs.FS, funcs template.FuncMap) *Area { return s.Extend(s.kit, files, funcs) }

// Extend is Area, with all that another area has too.
func (s *Site) Extend(base *Area, files fs.FS, funcs template.FuncMap) *Area {
	t := template.Must(base.templates.Clone()).Funcs(funcs)
	return &Area{assets: s.publish(files, base.assets), templates: template.Must(t.ParseFS(files, "templates/*.html"))}
}

// View is a template, and the type of its data.
type View[Data any] struct {
	area *Area
	name string
}

// NewView panics if the area defines no such template.
func NewView[Data any](area *Area, name string) View[Data] {
	if area.templates.Lookup(name) == nil {
		panic(fmt.Sprintf("no template is named %q", name))
	}
	return View[Data]{area, name}
}

// frame is what the layout shows around a view.
type frame struct {
	assets
	Title, Theme string
	// Refused says that the page answers with an error.
	Refused    bool
	Flash      flash
	Receipt    *Receipt
	Navigation []navGroup
	Content    template.HTML
}

// Page answers with the view in the layout: beside the navigation, or on a Public route alone on a card.
func (v View[Data]) Page(c *Call, title string, data Data) error {
	content, err := v.area.render(c, v.name, data)
	if err != nil {
		return err
	}
	flash := c.takeFlash()
	f := frame{assets: v.area.assets, Title: title, Refused: c.Status >= http.StatusBadRequest, Flash: flash, Content: template.HTML(content)} //nolint:gosec // a template escaped it
	if theme := cookieOf(c.R, themeCookie); theme == "light" || theme == "dark" {
		f.Theme = theme
	}
	if c.Actor.Name != "" {
		f.Navigation = navigation(c)
		if flash.Change != 0 || flash.Text == "" && c.R.Method == http.MethodGet {
			f.Receipt = c.pageReceipt(flash.Change)
		}
	}
	return View[frame]{v.area, "layout"}.Fragment(c, f)
}

// Fragment answers with the view alone, as a live element wants it.
func (v View[Data]) Fragment(c *Call, data Data) error {
	content, err := v.area.render(c, v.name, data)
	if err != nil {
		return err
	}
	c.W.Header().Set("Content-Type", "text/html; charset=utf-8")
	c.W.WriteHeader(c.Status)
	_, _ = c.W.Write(c.addTokens(content)) // the viewer may have gone
	return nil
}

func (a *Area) render(c *Call, name string, data any) ([]byte, error) {
	r, ok := a.renderers.Get().(*renderer)
	if !ok {
		r = new(renderer)
		r.templates = template.Must(a.templates.Clone()).Funcs(r.funcs())
	}
	r.call = c
	var out strings.Builder
	err := r.templates.ExecuteTemplate(&out, name, data)
	r.call = nil
	a.renderers.Put(r)
	// No template has bidi controls of its own, so any that are there came with someone's text.
	return []byte(plaintext.StripBidi(out.String())), err
}

type staticFile struct {
	contentType string
	data        []byte
}

// assets are the paths of what a page loads.
type assets struct {
	Styles, Scripts []string
	Icon            string
}

// publish serves the files in static/ under names that change with their contents, and adds them to a.
func (s *Site) publish(files fs.FS, a assets) assets {
	for _, name := range must(fs.Glob(files, "static/*")) {
		data := must(fs.ReadFile(files, name))
		ext := path.Ext(name)
		sum := sha256.Sum256(data)
		name = fmt.Sprintf("%s.%x%s", strings.TrimSuffix(path.Base(name), ext), sum[:5], ext)
		file := staticFile{data: data}
		switch at := "/static/" + name; ext {
		case ".css":
			file.contentType = "text/css; charset=utf-8"
			a.Styles = append(a.Styles[:len(a.Styles):len(a.Styles)], at)
		case ".js":
			file.contentType = "text/javascript; charset=utf-8"
			a.Scripts = append(a.Scripts[:len(a.Scripts):len(a.Scripts)], at)
		case ".svg":
			file.contentType = "image/svg+xml"
			a.Icon = at
		}
		s.static[name] = file
	}
	return a
}

func (s *Site) serveStatic(w http.ResponseWriter, r *http.Request) {
	file, ok := s.static[r.PathValue("name")]
	if !ok {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", file.contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	_, _ = w.Write(file.data) // the viewer may have gone
}

// must is for reading embedded files, which fails only if the program was built wrongly.
func must[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}
