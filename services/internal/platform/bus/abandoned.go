package bus

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// longestUpload is the age from which an upload that another process may have begun counts as abandoned.
const longestUpload = 24 * time.Hour

// abandonedBefore is the time before which no work that is still under way can have begun, if it takes at most that long.
func (b *Bus) abandonedBefore(longest time.Duration) time.Time {
	old := time.Now().Add(-longest)
	if embedded := b.conn.Opts.InProcessServer != nil; embedded && b.opened.After(old) {
		return b.opened
	}
	return old
}

// RemoveAbandoned removes what processes that died have left in the object store: the chunks of
// objects that were never finished, and the objects of which unneeded says so.
func (b *Bus) RemoveAbandoned(ctx context.Context, unneeded func(name string) bool) error {
	cutoff := b.abandonedBefore(longestUpload)
	// Info changes the stream's handle, so this cannot use the shared one.
	stream, err := b.js.Stream(ctx, "OBJ_"+objectBucket)
	if err != nil {
		return unavailable(err)
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(objectChunks+">"))
	if err != nil {
		return unavailable(err)
	}
	objects, err := b.Objects(ctx)
	if err != nil {
		return err
	}
	whole := map[string]bool{}
	for _, object := range objects {
		whole[object.NUID] = true
		if object.ModTime.Before(cutoff) && (object.Deleted || strings.HasPrefix(object.Name, questionObjects) || unneeded(object.Name)) {
			if err := b.DeleteObject(ctx, object.Name); err != nil {
				return err
			}
		}
	}
	for subject := range info.State.Subjects {
		if whole[strings.TrimPrefix(subject, objectChunks)] {
			continue
		}
		if err := purgeUnfinished(ctx, stream, subject, cutoff); err != nil {
			return err
		}
	}
	return nil
}

func purgeUnfinished(ctx context.Context, stream jetstream.Stream, subject string, cutoff time.Time) error {
	last, err := stream.GetLastMsgForSubject(ctx, subject)
	if errors.Is(err, jetstream.ErrMsgNotFound) || err == nil && last.Time.After(cutoff) {
		return nil
	}
	if err != nil {
		return unavailable(err)
	}
	return unavailable(stream.Purge(ctx, jetstream.WithPurgeSubject(subject)))
}
