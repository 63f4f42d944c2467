package replication

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/benbjohnson/litestream/s3"

	"github.com/edgehop/edgehop/shared/testkit"
)

// environment takes NAME=VALUE pairs, with spaces between them.
func environment(pairs string) func(string) string {
	return func(name string) string {
		for pair := range strings.FieldsSeq(pairs) {
			if value, found := strings.CutPrefix(pair, name+"="); found {
				return value
			}
		}
		return ""
	}
}

func TestABucketsServerComesFromTheURLOrTheUsualVariables(t *testing.T) {
	for _, c := range []struct{ url, variables, endpoint, region, path string }{
		{"s3://b", "", "", "", "ledger"},
		{"s3://b/x/y/", "AWS_REGION=eu-west-1", "", "eu-west-1", "x/y/ledger"},
		{"s3://b/x", "AWS_ENDPOINT_URL=https://all.example", "https://all.example", "", "x/ledger"},
		{"s3://b/x", "AWS_ENDPOINT_URL=https://all.example AWS_ENDPOINT_URL_S3=https://s3.example", "https://s3.example", "", "x/ledger"},
		{"s3://b/x?endpoint=own.example&region=r", "AWS_ENDPOINT_URL_S3=https://s3.example AWS_REGION=other", "https://own.example", "r", "x/ledger"},
		{"s3://b/x?endpoint=localhost:9000", "", "http://localhost:9000", "", "x/ledger"},
	} {
		location, err := ParseLocation(c.url, environment(c.variables))
		testkit.OK(t, err)
		made, err := location.client("ledger")
		testkit.OK(t, err)
		client := made.(*s3.ReplicaClient)
		if client.Endpoint != c.endpoint || client.Region != c.region || client.Path != c.path || client.ForcePathStyle != (c.endpoint != "") {
			t.Errorf("%s with %q: got %q, %q, %q, path style %v", c.url, c.variables, client.Endpoint, client.Region, client.Path, client.ForcePathStyle)
		}
	}
}

func TestABadURLIsRefusedWithItsCauseAndNoSecret(t *testing.T) {
	for url, want := range map[string]string{
		"/mnt/replica":                             "file:///DIR or s3://",
		"gs://bucket/secret":                       "file:///DIR or s3://",
		"s3://key:secret/@bucket":                  "file:///DIR or s3://",
		"file://mnt/replica":                       "three slashes",
		"file:///mnt?x=secret":                     "three slashes",
		"s3://key:secret@bucket":                   "AWS_ACCESS_KEY_ID",
		"s3:///path":                               "s3://BUCKET/PATH",
		"s3://host:9000/bucket":                    "?endpoint=",
		"s3://bucket?endpont=secret":               `"endpont"`,
		"s3://bucket?endpoint=ftp://s3.example":    "http or https",
		"s3://bucket?endpoint=k:secret@s3.example": "no credentials",
		"s3://bucket?aside=9":                      "from 1 to 3",
	} {
		_, err := ParseLocation(url, environment(""))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want %q", url, err, want)
		}
	}
}

func FuzzParseLocation(f *testing.F) {
	f.Add("s3://bucket/path?endpoint=s3.example&aside=1")
	f.Add("file:///mnt/a%20replica")
	f.Fuzz(func(t *testing.T, url string) {
		location, err := ParseLocation(url, environment(""))
		if err == nil && (location.Dir == "") == (location.Bucket == "") {
			t.Errorf("%q is neither a folder nor a bucket, or both", url)
		}
	})
}

func TestABucketOpensWhereTheEnvironmentNamesAnAWSCABundle(t *testing.T) {
	bundle := filepath.Join(t.TempDir(), "bundle.pem")
	testkit.OK(t, os.WriteFile(bundle, nil, 0o600))
	t.Setenv("AWS_CA_BUNDLE", bundle)
	t.Setenv("AWS_ACCESS_KEY_ID", "id")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	location := testkit.Get(ParseLocation("s3://bucket/path?endpoint=http://127.0.0.1:1", os.Getenv))(t)
	testkit.OK(t, location.PrepareAWS())
	client := testkit.Get(location.client("links"))(t)
	testkit.OK(t, client.Init(t.Context())) // makes no request
}
