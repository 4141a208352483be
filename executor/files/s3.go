package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/workpile/workpile/catalog/place"
)

// s3Service is a bucket of Amazon S3, or of a server that speaks its protocol.
type s3Service struct {
	api    *minio.Core
	bucket string
}

func openS3(u *place.URL) (service, error) {
	given := cmp.Or(u.Settings.Get("endpoint"), os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"))
	endpoint, err := url.Parse(cmp.Or(given, "https://s3.amazonaws.com"))
	if err != nil || endpoint.Host == "" || endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" {
		return nil, errors.New("the endpoint must be such as https://HOST:PORT, without the bucket")
	}
	// Amazon says where a bucket is, and that need not be the machine's own region.
	region := u.Settings.Get("region")
	if given != "" {
		u.Settings.Set("endpoint", given)
		region = cmp.Or(region, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
	} else if own := os.Getenv("AWS_REGION"); region == "" && (strings.HasPrefix(own, "us-gov-") || strings.HasPrefix(own, "cn-")) {
		region = own
	}
	api, err := minio.NewCore(endpoint.Host, &minio.Options{
		Creds: s3Credentials(*u), Secure: endpoint.Scheme == "https", Region: region, Transport: conditional{objectTransport()}, MaxRetries: libraryAttempts,
	})
	if err != nil {
		return nil, err
	}
	api.SetS3EnableDualstack(false) // private links and firewall rules know the plain names
	return &s3Service{api: api, bucket: u.Host}, nil
}

func s3Credentials(u place.URL) *credentials.Credentials {
	if u.User != "" || u.Settings.Has("anonymous") {
		return credentials.NewStaticV4(u.User, u.Password, u.Settings.Get("session_token"))
	}
	// A profile that is asked for and fails must not give way to another identity.
	profile := &credentials.FileAWSCredentials{Profile: u.Settings.Get("profile")}
	sources := []credentials.Provider{&credentials.EnvAWS{}, profile}
	hasRole := os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE")+os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI")+os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI") != ""
	if profile.Profile != "" {
		sources = sources[1:]
	} else if os.Getenv("AWS_PROFILE") == "" && (hasRole || !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true")) {
		sources = append(sources, &credentials.IAM{Client: &http.Client{Timeout: dialTimeout}})
	}
	return credentials.New(&awsChain{Chain: credentials.Chain{Providers: sources}})
}

// awsChain fails where the library's would go on with no identity, and be told only that access is denied.
type awsChain struct{ credentials.Chain }

func (c *awsChain) RetrieveWithCredContext(context *credentials.CredContext) (credentials.Value, error) {
	value, err := c.Chain.RetrieveWithCredContext(context)
	if err == nil && value.AccessKeyID == "" {
		err = refusal{errors.New("no AWS credentials were found: give the URL an access key, or the worker AWS_ACCESS_KEY_ID and " +
			"AWS_SECRET_ACCESS_KEY, a profile that is signed in, or a role")}
	}
	return value, err
}

// conditional adds the If-Match of a delete, for which the library has no option.
type conditional struct{ http.RoundTripper }

type ifMatch struct{}

func (c conditional) RoundTrip(request *http.Request) (*http.Response, error) {
	if tag, ok := request.Context().Value(ifMatch{}).(string); ok && request.Method == http.MethodDelete {
		request = request.Clone(request.Context())
		request.Header.Set("If-Match", `"`+tag+`"`)
	}
	return c.RoundTripper.RoundTrip(request)
}

func s3Info(key string, object minio.ObjectInfo) remoteInfo {
	info := objectInfo(key, object.Size, object.LastModified, object.ETag)
	info.isWhole = true
	return info
}

func (s *s3Service) page(ctx context.Context, prefix, token string, keys int) (minio.ListBucketV2Result, error) {
	result, err := unlessStopped(ctx, func() (minio.ListBucketV2Result, error) {
		return s.api.ListObjectsV2(s.bucket, prefix, "", token, "/", keys)
	})
	if !result.IsTruncated {
		result.NextContinuationToken = ""
	}
	return result, objectError(err)
}

func (s *s3Service) list(ctx context.Context, directory, token string) (page []remoteInfo, next string, err error) {
	result, err := s.page(ctx, prefixOf(directory), token, Chunk)
	for _, object := range result.Contents {
		if !strings.HasSuffix(object.Key, "/") { // consoles make such an object to show an empty folder
			page = append(page, s3Info(object.Key, object))
		}
	}
	for _, prefix := range result.CommonPrefixes {
		page = append(page, prefixInfo(prefix.Prefix))
	}
	return page, result.NextContinuationToken, err
}

func (s *s3Service) stat(ctx context.Context, name string) (remoteInfo, error) {
	if name != "/" {
		object, err := s.api.StatObject(ctx, s.bucket, name[1:], minio.StatObjectOptions{})
		if err = objectError(err); !Vanished(err) {
			return s3Info(name, object), err
		}
	}
	return statPrefix(name, func(prefix, token string) (bool, string, error) {
		result, err := s.page(ctx, prefix, token, 1)
		return len(result.Contents)+len(result.CommonPrefixes) > 0, result.NextContinuationToken, err
	})
}

func (s *s3Service) read(ctx context.Context, name string, offset int64) (io.ReadCloser, remoteInfo, error) {
	var options minio.GetObjectOptions
	if offset > 0 {
		options.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	body, object, header, err := s.api.GetObject(ctx, s.bucket, name[1:], options)
	if err != nil {
		return nil, remoteInfo{}, objectError(err)
	}
	if object.Size, err = wholeSize(offset, object.Size, header.Get("Content-Range")); err != nil {
		body.Close()
		return nil, remoteInfo{}, err
	}
	return body, s3Info(name, object), nil
}

func (s *s3Service) put(ctx context.Context, name string, content *os.File, size int64) error {
	_, err := s.api.Client.PutObject(ctx, s.bucket, name[1:], io.NewSectionReader(content, 0, size), size,
		minio.PutObjectOptions{SendContentMd5: true, ContentType: mime.TypeByExtension(path.Ext(name))})
	return objectError(err)
}

// largestCopy is the most that S3 copies in one request.
const largestCopy = 5 << 30

func (s *s3Service) move(ctx context.Context, from, tag, to string) error {
	info, err := s.current(ctx, from, tag)
	if err != nil {
		return err
	}
	source, target := minio.CopySrcOptions{Bucket: s.bucket, Object: from[1:], MatchETag: tag}, minio.CopyDestOptions{Bucket: s.bucket, Object: to[1:]}
	if info.size > largestCopy {
		_, err = s.api.ComposeObject(ctx, target, source)
	} else {
		_, err = s.api.Client.CopyObject(ctx, target, source)
	}
	if err != nil {
		return objectError(err)
	}
	return unlessVanished(s.remove(ctx, from, tag))
}

// current checks a tag, since not every server heeds a condition.
func (s *s3Service) current(ctx context.Context, name, tag string) (remoteInfo, error) {
	info, err := s.stat(ctx, name)
	if err == nil && tag != "" && info.tag != tag {
		err = ErrChanged
	}
	return info, err
}

func (s *s3Service) remove(ctx context.Context, name, tag string) error {
	if tag != "" {
		if _, err := s.current(ctx, name, tag); err != nil {
			return err
		}
		err := s.api.RemoveObject(context.WithValue(ctx, ifMatch{}, tag), s.bucket, name[1:], minio.RemoveObjectOptions{})
		if minio.ToErrorResponse(err).StatusCode != http.StatusNotImplemented {
			return unlessGone(ctx, s, name, objectError(err))
		}
	}
	return objectError(s.api.RemoveObject(ctx, s.bucket, name[1:], minio.RemoveObjectOptions{}))
}

func (s *s3Service) makeDirectory(context.Context, string) error { return nil }

func (s *s3Service) removeDirectory(ctx context.Context, name string) error {
	return s.remove(ctx, name+"/", "")
}
