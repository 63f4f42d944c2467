// Package location reads the URL of a folder or an S3 bucket, as --replica and --archive take it, and connects to the bucket.
package location

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/benbjohnson/litestream"
)

// metadataSwitch is how the AWS SDK is kept from asking an instance metadata address for credentials.
const metadataSwitch = "AWS_EC2_METADATA_DISABLED"

// s3Options are those of Litestream's that a URL may have. Litestream itself ignores a misspelled one.
var s3Options = []string{
	"endpoint", "region", "forcePathStyle", "force-path-style", "skipVerify", "skip-verify", "signPayload", "sign-payload",
	"signAcceptEncoding", "sign-accept-encoding", "requireContentMD5", "require-content-md5",
	"putObjectContentMD5", "put-object-content-md5", "storageClass", "storage-class", "sseKmsKeyId", "sse-kms-key-id",
}

// Location is a folder, or a place in a bucket.
type Location struct {
	// Dir is empty for a bucket.
	Dir            string
	Bucket, Prefix string
	// Own has the options that the caller of Parse reads itself.
	Own     url.Values
	flag    string
	options url.Values
}

// Parse reads file:///DIR or s3://BUCKET/PATH, which a flag gave. No error repeats the URL, which may hold a secret by mistake.
func Parse(flag, text string, getenv func(string) string, own ...string) (Location, error) {
	l := Location{flag: flag, Own: url.Values{}}
	u, err := url.Parse(text)
	if err != nil || u.Opaque != "" || u.Fragment != "" || (u.Scheme != "file" && u.Scheme != "s3") {
		return l, errors.New(flag + " must be file:///DIR or s3://BUCKET/PATH")
	}
	if u.User != nil {
		return l, errors.New(flag + " takes no credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	l.options, err = url.ParseQuery(u.RawQuery)
	if err != nil {
		return l, errors.New(flag + " has a query that cannot be read")
	}
	for _, name := range own {
		if l.options.Has(name) {
			l.Own[name] = l.options[name]
			l.options.Del(name)
		}
	}
	if u.Scheme == "s3" {
		err := l.parseBucket(u, getenv)
		return l, err
	}
	if u.Host != "" || u.Path == "" || len(l.options) > 0 {
		return l, fmt.Errorf("%s names a folder by three slashes and its whole path, as in file:///mnt/%s", flag, strings.TrimLeft(flag, "-"))
	}
	l.Dir = filepath.Clean(u.Path)
	return l, nil
}

func (l *Location) parseBucket(u *url.URL, getenv func(string) string) error {
	if u.Hostname() == "" || u.Port() != "" {
		return errors.New(l.flag + " names a bucket as s3://BUCKET/PATH; give a server's address with ?endpoint=")
	}
	for name := range l.options {
		if !slices.Contains(s3Options, name) {
			return fmt.Errorf("%s has the unknown option %.40q: the usual ones are endpoint and region", l.flag, name)
		}
	}
	endpoint := cmp.Or(l.options.Get("endpoint"), getenv("AWS_ENDPOINT_URL_S3"), getenv("AWS_ENDPOINT_URL"))
	if endpoint != "" {
		endpoint, _ = litestream.EnsureEndpointScheme(endpoint)
		server, err := url.Parse(endpoint)
		if err != nil || server.Hostname() == "" || server.User != nil || strings.Count(endpoint, "://") != 1 {
			return errors.New(l.flag + " needs an endpoint that is an http or https URL with no credentials, such as https://s3.example.com")
		}
		l.options.Set("endpoint", endpoint)
	}
	region := cmp.Or(l.options.Get("region"), getenv("AWS_REGION"), getenv("AWS_DEFAULT_REGION"))
	if region != "" {
		l.options.Set("region", region)
	}
	l.Bucket = u.Host
	l.Prefix = strings.TrimPrefix(path.Clean("/"+u.Path), "/")
	return nil
}

// String leaves out the options.
func (l Location) String() string {
	if l.Dir != "" {
		return "file://" + l.Dir
	}
	return "s3://" + path.Join(l.Bucket, l.Prefix)
}

// credentialSources each tell the AWS SDK where to find credentials.
var credentialSources = []string{
	"AWS_PROFILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE",
	"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI",
}

// CheckCredentials refuses a bucket for which nothing says where the credentials are.
func (l Location) CheckCredentials(getenv func(string) string) error {
	hasKey := getenv("AWS_ACCESS_KEY_ID") != "" && getenv("AWS_SECRET_ACCESS_KEY") != ""
	hasSource := slices.ContainsFunc(credentialSources, func(name string) bool { return getenv(name) != "" })
	if hasKey || hasSource || asksForMetadata(getenv) {
		return nil
	}
	return errors.New(l.flag + " needs credentials for the bucket: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE; " +
		"for an EC2 instance's role, set " + metadataSwitch + "=false")
}

func asksForMetadata(getenv func(string) string) bool {
	return strings.EqualFold(getenv(metadataSwitch), "false")
}

// PrepareAWS must come before a bucket is used. It changes the process's environment, since Litestream takes no setting for the SDK.
func (l Location) PrepareAWS() error {
	if err := l.CheckCredentials(os.Getenv); err != nil {
		return err
	}
	// The SDK cannot add that bundle to Litestream's HTTP client, and would fail every request. The system's roots are used.
	if err := os.Unsetenv("AWS_CA_BUNDLE"); err != nil {
		return err
	}
	if asksForMetadata(os.Getenv) {
		return nil
	}
	return os.Setenv(metadataSwitch, "true")
}
