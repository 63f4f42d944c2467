package sandbox_test

import (
	"testing"
	"time"

	"github.com/edgehop/edgehop/shared/sandbox"
	"github.com/edgehop/edgehop/shared/sandbox/sandboxtest"
	"github.com/edgehop/edgehop/shared/scheme"
	"github.com/edgehop/edgehop/shared/testkit"
	"github.com/edgehop/edgehop/wasm/abi"
)

func TestAnUploadedModuleGivesOnlyAllowedSchemesAndItsLinksOwn(t *testing.T) {
	options := sandbox.Options{Deadline: time.Minute, Schemes: func() scheme.Set { return scheme.Set{"javascript", "myapp"} }}
	for location, want := range map[string]bool{
		"myapp://open": true, "MyApp:open": true, "tel:2": true, "myapp:a b": false, "ftp://e.example/": false,
		"javascript:1": false, "JAVASCRIPT://e.example/%0A1": false, " javascript:1": false, "java\tscript:1": false, "\x00data:,": false,
		"file:///etc": false, "blob:https://e.example/1": false, "vbScript:1": false,
	} {
		box := testkit.Get(sandbox.Open(t.Context(), sandboxtest.Guest(location, sandboxtest.None), options))(t)
		err := box.Decide(&abi.Request{Destination: []byte("tel:1")}, new(abi.Decision))
		if (err == nil) != want {
			t.Errorf("%q gave the error %v, want it taken: %t", location, err, want)
		}
		testkit.OK(t, box.Close(t.Context()))
	}
}
