package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"net/url"
	"os"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/workpile/workpile/catalog/place"
	"github.com/workpile/workpile/catalog/retry"
)

// azureService is a container of Azure Blob Storage.
type azureService struct{ api *container.Client }

func openAzure(u *place.URL) (service, error) {
	api, err := azureClient(u)
	return &azureService{api}, err
}

// azureClient takes a secret from the environment only for the account that the environment names.
func azureClient(u *place.URL) (*container.Client, error) {
	options := &container.ClientOptions{ClientOptions: azcore.ClientOptions{
		Transport: &http.Client{Transport: objectTransport()},
		Retry:     policy.RetryOptions{MaxRetries: libraryAttempts - 1, RetryDelay: 100 * time.Millisecond},
	}}
	key, signature, isAnonymous := u.Password, u.Signature, u.Settings.Has("anonymous")
	hasLogin := key+signature != "" || isAnonymous
	if text := os.Getenv("AZURE_STORAGE_CONNECTION_STRING"); text != "" && !hasLogin && !u.Settings.Has("endpoint") {
		account := regexp.MustCompile(`(?i)AccountName=(\w+)|BlobEndpoint=https://(\w+)|$`).FindStringSubmatch(text)
		if name := account[1] + account[2]; u.User == "" || u.User == name {
			u.User = name
			api, err := container.NewClientFromConnectionString(text, u.Host, options)
			if err != nil { // its text may show the key
				return nil, errors.New("AZURE_STORAGE_CONNECTION_STRING cannot be read")
			}
			return api, nil
		}
	}
	own := os.Getenv("AZURE_STORAGE_ACCOUNT")
	if u.User = cmp.Or(u.User, own); u.User == "" {
		return nil, errors.New("name the storage account, as in azblob://ACCOUNT@CONTAINER/PREFIX, or set AZURE_STORAGE_ACCOUNT")
	} else if strings.Trim(u.User, "abcdefghijklmnopqrstuvwxyz0123456789") != "" {
		return nil, errors.New("a storage account's name has only lower-case letters and digits")
	}
	if !hasLogin && (own == "" || own == u.User) {
		key, signature = os.Getenv("AZURE_STORAGE_KEY"), strings.TrimPrefix(os.Getenv("AZURE_STORAGE_SAS_TOKEN"), "?")
	}
	address := strings.TrimSuffix(cmp.Or(u.Settings.Get("endpoint"), "https://"+u.User+".blob.core.windows.net"), "/") + "/" + u.Host
	switch {
	case key != "":
		credential, err := container.NewSharedKeyCredential(u.User, key)
		if err != nil {
			return nil, errors.New("the account's key is not in Base64")
		}
		return container.NewClientWithSharedKeyCredential(address, credential, options)
	case signature != "":
		if _, err := url.Parse("?" + signature); err != nil {
			return nil, errors.New("the shared access signature cannot be read")
		}
		return container.NewClientWithNoCredential(address+"?"+signature, options)
	case isAnonymous:
		return container.NewClientWithNoCredential(address, options)
	}
	credential, err := azidentity.NewDefaultAzureCredential(nil)
	if err != nil {
		return nil, err
	}
	return container.NewClient(address, credential, options)
}

func orZero[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

// blobFacts are what a listing, a download and a look each say of a blob.
type blobFacts struct {
	size     *int64
	modified *time.Time
	tag      *azcore.ETag
	kind     *blob.BlobType
	md5      []byte
	metadata map[string]*string
}

func (b blobFacts) info(name string) remoteInfo {
	info := objectInfo(name, orZero(b.size), orZero(b.modified), string(orZero(b.tag)))
	// An append blob grows, and so does a file that is written through Data Lake Storage or SFTP, which has no MD5 until its end.
	info.isWhole = orZero(b.kind) == blob.BlobTypeBlockBlob && len(b.md5) > 0 && info.size > 0
	for key, value := range b.metadata {
		if strings.EqualFold(key, "hdi_isfolder") && orZero(value) == "true" {
			info.mode = fs.ModeDir
		}
	}
	return info
}

func (s *azureService) page(ctx context.Context, prefix, token string, blobs int32) (segment container.BlobHierarchyListSegment, next string, err error) {
	options := &container.ListBlobsHierarchyOptions{Prefix: &prefix, MaxResults: &blobs, Include: container.ListBlobsInclude{Metadata: true}}
	if token != "" {
		options.Marker = &token
	}
	result, err := s.api.NewListBlobsHierarchyPager("/", options).NextPage(ctx)
	return orZero(result.Segment), orZero(result.NextMarker), objectError(err)
}

func (s *azureService) list(ctx context.Context, directory, token string) (page []remoteInfo, next string, err error) {
	segment, next, err := s.page(ctx, prefixOf(directory), token, Chunk)
	for _, item := range segment.BlobItems {
		p, name := orZero(item.Properties), orZero(item.Name)
		// A blob that stands for a folder is listed beside the folder's prefix.
		if info := (blobFacts{p.ContentLength, p.LastModified, p.ETag, p.BlobType, p.ContentMD5, item.Metadata}).info(name); !info.IsDir() && info.name != "" {
			page = append(page, info)
		}
	}
	for _, prefix := range segment.BlobPrefixes {
		page = append(page, prefixInfo(orZero(prefix.Name)))
	}
	return page, next, err
}

func (s *azureService) blob(name string) *blockblob.Client { return s.api.NewBlockBlobClient(name[1:]) }

func (s *azureService) stat(ctx context.Context, name string) (remoteInfo, error) {
	if name != "/" {
		p, err := s.blob(name).GetProperties(ctx, nil)
		if err = objectError(err); !Vanished(err) {
			return blobFacts{p.ContentLength, p.LastModified, p.ETag, p.BlobType, p.ContentMD5, p.Metadata}.info(name), err
		}
	}
	return statPrefix(name, func(prefix, token string) (bool, string, error) {
		segment, next, err := s.page(ctx, prefix, token, 1)
		return len(segment.BlobItems)+len(segment.BlobPrefixes) > 0, next, err
	})
}

func (s *azureService) read(ctx context.Context, name string, offset int64) (io.ReadCloser, remoteInfo, error) {
	p, err := s.blob(name).DownloadStream(ctx, &blob.DownloadStreamOptions{Range: blob.HTTPRange{Offset: offset}})
	if err != nil {
		return nil, remoteInfo{}, objectError(err)
	}
	size, err := wholeSize(offset, orZero(p.ContentLength), orZero(p.ContentRange))
	if err != nil {
		p.Body.Close()
		return nil, remoteInfo{}, err
	}
	return p.Body, blobFacts{&size, p.LastModified, p.ETag, p.BlobType, p.ContentMD5, p.Metadata}.info(name), nil
}

func (s *azureService) put(ctx context.Context, name string, content *os.File, _ int64) error {
	if _, err := content.Seek(0, io.SeekStart); err != nil {
		return err
	}
	kind := cmp.Or(mime.TypeByExtension(path.Ext(name)), "application/octet-stream")
	_, err := s.blob(name).UploadFile(ctx, content, &blockblob.UploadFileOptions{HTTPHeaders: &blob.HTTPHeaders{BlobContentType: &kind}})
	return objectError(err)
}

func quotedTag(tag string) *azcore.ETag {
	if tag == "" {
		return nil
	}
	return new(azcore.ETag(`"` + tag + `"`))
}

func (s *azureService) move(ctx context.Context, from, tag, to string) error {
	target := s.blob(to)
	started, err := target.StartCopyFromURL(ctx, s.blob(from).URL(), &blob.StartCopyFromURLOptions{
		SourceModifiedAccessConditions: &blob.SourceModifiedAccessConditions{SourceIfMatch: quotedTag(tag)},
	})
	status := orZero(started.CopyStatus)
	for err == nil && status == blob.CopyStatusTypePending {
		var now blob.GetPropertiesResponse
		if err = retry.Sleep(ctx, 500*time.Millisecond); err == nil {
			now, err = target.GetProperties(ctx, nil)
			status = orZero(now.CopyStatus)
		}
	}
	if err != nil {
		return objectError(err)
	} else if status != blob.CopyStatusTypeSuccess {
		return fmt.Errorf("its copy to %s ended as %s", to, status)
	}
	return unlessVanished(s.remove(ctx, from, tag))
}

func (s *azureService) remove(ctx context.Context, name, tag string) error {
	_, err := s.blob(name).Delete(ctx, &blob.DeleteOptions{
		AccessConditions: &blob.AccessConditions{ModifiedAccessConditions: &blob.ModifiedAccessConditions{IfMatch: quotedTag(tag)}},
	})
	return unlessGone(ctx, s, name, objectError(err))
}

func (s *azureService) makeDirectory(context.Context, string) error { return nil }

// removeDirectory removes the blob that stands for a folder, if there is one.
func (s *azureService) removeDirectory(ctx context.Context, name string) error {
	if info, err := s.stat(ctx, name); err != nil || !info.IsDir() {
		return err
	}
	if err := s.remove(ctx, name, ""); !Vanished(err) {
		return err
	}
	return s.remove(ctx, name+"/", "")
}
