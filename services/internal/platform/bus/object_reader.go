package bus

import (
	"context"
	"crypto/sha256"
	"errors"
	"hash"
	"io"
	"io/fs"
	"os"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/crossfit-bench/crossfit/contracts"
)

// chunksAhead bounds the memory of a slow reader. The client's own lets the server push 32 MiB ahead.
const chunksAhead = 4

// objectReader pulls an object's chunks from the stream that holds its bucket.
type objectReader struct {
	ctx    context.Context
	info   *jetstream.ObjectInfo
	chunks jetstream.MessagesContext
	// forget deletes the consumer, which would otherwise stay for some minutes.
	forget func()
	read   uint32
	digest hash.Hash
	unread []byte
}

// OpenObject streams an object; the error is NotFound when there is none.
func (b *Bus) OpenObject(ctx context.Context, name string) (io.ReadCloser, error) {
	// In a data folder of format 1, an import that is waiting has its files in the object store.
	if path, spooled := b.spool.path(name); spooled {
		if file, err := os.Open(path); !errors.Is(err, fs.ErrNotExist) {
			return file, spoolError(err)
		}
	}
	info, err := b.objects.GetInfo(ctx, name)
	if err != nil {
		return nil, objectError(name, err)
	}
	consumer, err := b.objectStream.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{
		FilterSubjects: []string{"$O." + objectBucket + ".C." + info.NUID},
	})
	if err != nil {
		return nil, unavailable(err)
	}
	chunks, err := consumer.Messages(jetstream.PullMaxMessages(chunksAhead))
	if err != nil {
		return nil, unavailable(err)
	}
	forget := func() {
		deleting, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		if current := consumer.CachedInfo(); current != nil {
			_ = b.objectStream.DeleteConsumer(deleting, current.Name)
		}
	}
	return &objectReader{ctx: ctx, info: info, chunks: chunks, forget: forget, digest: sha256.New()}, nil
}

func (r *objectReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if err := r.pull(); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *objectReader) pull() error {
	if r.read == r.info.Chunks {
		if jetstream.GetObjectDigestValue(r.digest) != r.info.Digest {
			return contracts.Errorf(contracts.Internal, "the stored object %q is damaged", r.info.Name)
		}
		return io.EOF
	}
	ctx, cancel := context.WithTimeout(r.ctx, 3*callTimeout)
	defer cancel()
	chunk, err := r.chunks.Next(jetstream.NextContext(ctx))
	if err != nil {
		return unavailable(err)
	}
	r.read, r.unread = r.read+1, chunk.Data()
	r.digest.Write(r.unread)
	return nil
}

func (r *objectReader) Close() error {
	r.chunks.Stop()
	r.forget()
	return nil
}
