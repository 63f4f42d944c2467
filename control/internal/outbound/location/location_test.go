package location

import (
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/edgehop/edgehop/shared/testkit"
)

func TestABucketNeedsASourceOfCredentials(t *testing.T) {
	for variables, want := range map[string]bool{
		"":                       false,
		"AWS_ACCESS_KEY_ID=k":    false,
		metadataSwitch + "=true": false,
		"AWS_ACCESS_KEY_ID=k AWS_SECRET_ACCESS_KEY=s": true,
		"AWS_PROFILE=p":           true,
		metadataSwitch + "=false": true,
	} {
		given := testkit.Get(url.ParseQuery(strings.ReplaceAll(variables, " ", "&")))(t)
		if err := new(Location).CheckCredentials(given.Get); (err == nil) != want {
			t.Errorf("with %q: got %v", variables, err)
		}
	}
}

func TestTheMetadataServiceIsOffUnlessItIsAskedFor(t *testing.T) {
	t.Setenv("AWS_PROFILE", "p")
	for given, want := range map[string]string{"": "true", "0": "true", "false": "false"} {
		t.Setenv(metadataSwitch, given)
		testkit.OK(t, new(Location).PrepareAWS())
		if got := os.Getenv(metadataSwitch); got != want {
			t.Errorf("%q became %q, want %q", given, got, want)
		}
	}
}
