package objects

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"github.com/edgehop/edgehop/control/internal/outbound/location"
)

const (
	// answerWait is for a request that carries little, and transferWait for one that carries a file.
	answerWait   = 20 * time.Second
	transferWait = 10 * time.Minute
	// A Prefetch makes this many downloads at once.
	prefetchers = 8
)

// bucket is the Store in S3. A file is read whole, into the cache: a report needs a little of
// each of its columns, and so many small requests would take longer than one large one.
type bucket struct {
	at     location.Location
	prefix string
	cache  *cache

	mu     sync.Mutex
	client *location.Client
}

func openBucket(at location.Location, cacheDir string) (*bucket, error) {
	if err := at.PrepareAWS(); err != nil {
		return nil, err
	}
	kept, err := newCache(cacheDir, cacheBytes)
	if err != nil {
		return nil, fmt.Errorf("empty the archive's cache: %w", err)
	}
	return &bucket{at: at, prefix: strings.TrimPrefix(at.Prefix+"/", "/"), cache: kept}, nil
}

// call gives a request the client and a deadline.
func (b *bucket) call(ctx context.Context, wait time.Duration, request func(context.Context, *location.Client) error) error {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	client, err := b.connect(ctx)
	if err == nil {
		err = request(ctx, client)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", b.at, err)
	}
	return nil
}

func (b *bucket) connect(ctx context.Context) (_ *location.Client, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.client == nil {
		b.client, err = b.at.Connect(ctx)
	}
	return b.client, err
}

func (b *bucket) List(ctx context.Context, from, to string) (names []string, err error) {
	// It starts a little early, since a server that keeps real folders may pass over all of the one that StartAfter names.
	input := &s3.ListObjectsV2Input{Bucket: &b.at.Bucket, Prefix: &b.prefix, StartAfter: aws.String(b.prefix + from[:max(len(from)-1, 0)])}
	for more := true; more; {
		err := b.call(ctx, answerWait, func(ctx context.Context, client *location.Client) error {
			page, err := client.ListObjectsV2(ctx, input)
			if err != nil {
				return err
			}
			input.ContinuationToken = page.NextContinuationToken
			more = aws.ToBool(page.IsTruncated)
			for _, object := range page.Contents {
				name := strings.TrimPrefix(aws.ToString(object.Key), b.prefix)
				if name >= to {
					more = false
				} else if name >= from && strings.Count(name, "/") == 2 && path.Clean(name) == name {
					names = append(names, name)
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	b.cache.keepOnly(names, from, to)
	return names, nil
}

func (b *bucket) Open(ctx context.Context, name string) (*os.File, error) {
	if file := b.cache.open(name); file != nil {
		return file, nil
	}
	scratch, err := b.Create()
	if err != nil {
		return nil, err
	}
	err = b.call(ctx, transferWait, func(ctx context.Context, client *location.Client) error {
		object, err := client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.at.Bucket, Key: aws.String(b.prefix + name)})
		if _, gone := errors.AsType[*types.NoSuchKey](err); gone {
			return fs.ErrNotExist
		}
		if err != nil {
			return err
		}
		defer object.Body.Close()
		_, err = io.Copy(scratch, object.Body)
		return err
	})
	if err == nil {
		err = b.cache.add(name, scratch)
	}
	if err != nil {
		Discard(scratch)
		return nil, err
	}
	return scratch, nil
}

func (*bucket) ReadsWholeFiles() bool { return true }

// Prefetch stops at half the cache, so that the last files do not push out the first. Open reports any failure again.
func (b *bucket) Prefetch(ctx context.Context, names []string) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(prefetchers)
	before := b.cache.added.Load()
	for _, name := range names {
		if ctx.Err() != nil || b.cache.added.Load()-before > b.cache.limit/2 {
			break
		}
		group.Go(func() error {
			file, err := b.Open(ctx, name)
			if err != nil {
				return err
			}
			return file.Close()
		})
	}
	_ = group.Wait()
}

func (b *bucket) Create() (*os.File, error) { return b.cache.create() }

func (b *bucket) Put(ctx context.Context, name string, scratch *os.File) error {
	info, err := scratch.Stat()
	if err == nil {
		err = b.call(ctx, transferWait, func(ctx context.Context, client *location.Client) error {
			return client.Put(ctx, b.prefix+name, io.NewSectionReader(scratch, 0, info.Size()))
		})
	}
	if err == nil {
		err = b.cache.add(name, scratch)
	}
	Discard(scratch)
	return err
}

func (b *bucket) Delete(ctx context.Context, name string) error {
	b.cache.remove(name)
	return b.call(ctx, answerWait, func(ctx context.Context, client *location.Client) error {
		_, err := client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.at.Bucket, Key: aws.String(b.prefix + name)})
		return err
	})
}
