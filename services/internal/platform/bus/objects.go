package bus

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"io/fs"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/crossfit-bench/crossfit/contracts"
)

const (
	objectBucket = "crossfit_objects"
	// An object is a head under its name, and chunks under an id.
	objectHeads, objectChunks = "$O." + objectBucket + ".M.", "$O." + objectBucket + ".C."

	paceObject     = "pace"
	chunksInFlight = 16
)

// PutObject stores content of any size under a name, replacing what was there.
func (b *Bus) PutObject(ctx context.Context, name string, content io.Reader) error {
	source := &objectSource{ctx: ctx, content: content, quiet: &b.Quiet}
	if path, spooled := b.spool.path(name); spooled {
		err := b.spool.put(path, source)
		return cmp.Or(source.err, spoolError(err))
	}
	source.catchUp = func() error {
		// The stream stores messages in order, so this one is acknowledged only after the chunks before it.
		_, err := b.objects.PutBytes(ctx, paceObject, nil)
		return unavailable(err)
	}
	meta := jetstream.ObjectMeta{Name: name, Opts: &jetstream.ObjectMetaOptions{ChunkSize: chunkBytes}}
	// The client removes the chunks of a failed object with this context, so it is the source that fails when ctx ends.
	_, err := b.objects.Put(context.WithoutCancel(ctx), meta, source)
	if source.reads >= chunksInFlight {
		_ = b.DeleteObject(context.WithoutCancel(ctx), paceObject) // or else the next large object does
	}
	return cmp.Or(source.err, unavailable(err))
}

// objectSource feeds the object store, which makes a synced message of every read and sends each without waiting for the one before.
// It fills every read, and waits for the store now and then, so that a fast sender cannot make acknowledgements time out.
type objectSource struct {
	ctx     context.Context
	content io.Reader
	quiet   *Quiet
	catchUp func() error
	reads   int
	// err tells a failure of the content apart from a failure of NATS.
	err error
}

func (s *objectSource) Read(p []byte) (n int, err error) {
	err = context.Cause(s.ctx)
	if s.reads++; err == nil && s.reads%chunksInFlight == 0 {
		err = s.catchUp()
	}
	for n < len(p) && err == nil {
		var more int
		more, err = s.content.Read(p[n:])
		n += more
	}
	if err == nil {
		s.quiet.trickle()
	}
	if err != nil && !errors.Is(err, io.EOF) {
		s.err = err
	}
	return n, err
}

func objectError(name string, err error) error {
	if errors.Is(err, jetstream.ErrObjectNotFound) {
		return contracts.Errorf(contracts.NotFound, "there is no stored object %q", name)
	}
	return unavailable(err)
}

// ReadObject reads a whole object.
func (b *Bus) ReadObject(ctx context.Context, name string) ([]byte, error) {
	object, err := b.OpenObject(ctx, name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = object.Close() }()
	content, err := io.ReadAll(object)
	return content, unavailable(err)
}

// Objects lists what is stored, with the markers of deleted objects.
// The store's own list never returns if the last object is removed while it begins.
func (b *Bus) Objects(ctx context.Context) ([]jetstream.ObjectInfo, error) {
	objects, err := b.spool.list()
	if err != nil {
		return nil, err
	}
	err = walk(ctx, b.objectStream, objectHeads+">", 1, func(head *jetstream.RawStreamMsg) error {
		var object jetstream.ObjectInfo
		if err := json.Unmarshal(head.Data, &object); err != nil {
			return err
		}
		object.ModTime = head.Time
		objects = append(objects, object)
		return nil
	})
	return objects, err
}

// DeleteObject removes an object, if it is there. Unlike the store's own delete it leaves no marker,
// which would keep a whole block of the deleted content on the disk.
func (b *Bus) DeleteObject(ctx context.Context, name string) error {
	if path, spooled := b.spool.path(name); spooled {
		if err := b.spool.remove(path); !errors.Is(err, fs.ErrNotExist) {
			return spoolError(err)
		}
	}
	info, err := b.objects.GetInfo(ctx, name, jetstream.GetObjectInfoShowDeleted())
	if errors.Is(err, jetstream.ErrObjectNotFound) {
		return nil
	}
	if err != nil {
		return unavailable(err)
	}
	if err := b.objectStream.Purge(ctx, jetstream.WithPurgeSubject(objectHeads+base64.URLEncoding.EncodeToString([]byte(name)))); err != nil {
		return unavailable(err)
	}
	return unavailable(b.objectStream.Purge(ctx, jetstream.WithPurgeSubject(objectChunks+info.NUID)))
}

// PutByContent stores content under a prefix and its hash, which it returns.
// An object that is there stays, because storing it again would cut off whoever is reading it.
func (b *Bus) PutByContent(ctx context.Context, prefix string, content []byte) (string, error) {
	hash := hashOf(content)
	if _, err := b.objects.GetInfo(ctx, prefix+hash); !errors.Is(err, jetstream.ErrObjectNotFound) {
		return hash, unavailable(err)
	}
	return hash, b.PutObject(ctx, prefix+hash, bytes.NewReader(content))
}

func hashOf(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}
