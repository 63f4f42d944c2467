package process

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/edgehop/edgehop/shared/testkit"
)

const (
	generator        = "github.com/oapi-codegen/oapi-codegen/v2/cmd/oapi-codegen@v2.9.0"
	generatorRuntime = "github.com/oapi-codegen/runtime@v1.9.1"
)

// The client is generated whole, with the generator's default settings, in a module of its own.
func TestAGeneratedClientRunsALinksWholeLife(t *testing.T) {
	if os.Getenv("EDGEHOP_TEST_CLIENT") == "" {
		t.Skip(`it downloads and builds a generator: run "make test-client"`)
	}
	local := newSite(t)
	c := startControl(t, "--edge-listen", local.address)
	dir := t.TempDir()
	testkit.OK(t, os.CopyFS(dir, os.DirFS("testdata/client")))
	goTool := func(args ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("go %q: %v\n%s", args, err, out)
		}
	}
	goTool("mod", "init", "life")
	goTool("run", generator, "-generate", "types,client", "-package", "main", "-o", "client.go", c.api.URL+"/openapi.json")
	goTool("get", generatorRuntime)
	goTool("mod", "tidy")
	goTool("build")

	c.awaitConnected("local")
	life := command{path: filepath.Join(dir, "life"), args: []string{c.api.URL, "http://" + local.address}}
	wantContains(t, life.with("EDGEHOP_KEY="+c.api.Key).succeed(t), "whole life")
}
