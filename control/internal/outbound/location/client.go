package location

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"path"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/logging"
	replica "github.com/benbjohnson/litestream/s3"
)

// headerWait is how long a server may take to begin its answer, once it has the whole request.
const headerWait = 20 * time.Second

// Litestream returns its client for a folder of the bucket, with the options applied. It makes no request.
func (l Location) Litestream(folder string) (*replica.ReplicaClient, error) {
	client, err := replica.NewReplicaClientFromURL("s3", l.Bucket, path.Join(l.Prefix, folder), l.options, nil)
	if err != nil {
		return nil, err
	}
	return client.(*replica.ReplicaClient), nil
}

// Client makes plain S3 requests.
type Client struct {
	*s3.Client
	settings *replica.ReplicaClient
}

// Connect returns a client with the settings that Litestream would use. With neither an endpoint nor a region, it asks AWS for the bucket's.
func (l Location) Connect(ctx context.Context) (*Client, error) {
	settings, err := l.Litestream("")
	if err != nil {
		return nil, err
	}
	transport := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.ResponseHeaderTimeout = headerWait
		t.TLSClientConfig = &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: settings.SkipVerify} //nolint:gosec // only if the URL asks for it
	})
	loaded, err := config.LoadDefaultConfig(ctx, config.WithHTTPClient(transport), config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, fmt.Errorf("read the AWS settings: %w", err)
	}
	inRegion := func(region string) *Client {
		return &Client{settings: settings, Client: s3.NewFromConfig(loaded, func(o *s3.Options) {
			o.Region = cmp.Or(region, replica.DefaultRegion)
			o.UsePathStyle = settings.ForcePathStyle
			if settings.Endpoint != "" {
				o.BaseEndpoint = &settings.Endpoint
				o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired // many other servers lack AWS's newer checksums
				o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
			}
		})}
	}
	region := cmp.Or(settings.Region, loaded.Region)
	if region != "" || settings.Endpoint != "" {
		return inRegion(region), nil
	}
	found, err := inRegion("").GetBucketLocation(ctx, &s3.GetBucketLocationInput{Bucket: &l.Bucket})
	if err != nil {
		return nil, fmt.Errorf("find the bucket's region, which ?region= can give: %w", err)
	}
	return inRegion(string(found.LocationConstraint)), nil
}

// Put stores an object, with the storage class and the key that the URL asks for.
func (c *Client) Put(ctx context.Context, key string, body io.ReadSeeker) error {
	input := &s3.PutObjectInput{Bucket: &c.settings.Bucket, Key: &key, Body: body, StorageClass: types.StorageClass(c.settings.StorageClass)}
	if c.settings.SSEKMSKeyID != "" {
		input.ServerSideEncryption = types.ServerSideEncryptionAwsKms
		input.SSEKMSKeyId = &c.settings.SSEKMSKeyID
	}
	_, err := c.PutObject(ctx, input)
	return err
}
