package bus

import (
	"context"
	"crypto/rand"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/crossfit-bench/crossfit/contracts"
)

func TestAFullQueueHoldsProducersBackAndDropsNothing(t *testing.T) {
	b, stop := embeddedIn(t, t.TempDir())
	defer stop()
	config := b.data.CachedInfo().Config
	config.MaxMsgs = 3 // stands in for the limit in bytes, under the same policy
	_, err := b.js.UpdateStream(t.Context(), config)
	require.NoError(t, err)
	publish := func(ctx context.Context) error {
		return b.PublishBatch(ctx, contracts.Batch{Run: "run", Requests: []contracts.Request{{TraceID: rand.Text()}}})
	}

	for range config.MaxMsgs {
		require.NoError(t, publish(t.Context()))
	}
	briefly, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	require.True(t, contracts.HasCode(publish(briefly), contracts.Unavailable))

	var stored atomic.Int64
	g := b.NewGroup(contracts.Correlator)
	defer g.Stop(0)
	ConsumeBatches(g, func(_ context.Context, batch contracts.Batch) error {
		stored.Add(int64(len(batch.Requests)))
		return nil
	})
	b.TakeWork()
	for range 10 {
		require.NoError(t, publish(t.Context()))
	}
	require.NoError(t, b.AwaitStored(t.Context(), "run"))
	require.GreaterOrEqual(t, stored.Load(), config.MaxMsgs+10)
}
