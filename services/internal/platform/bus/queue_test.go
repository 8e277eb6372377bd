package bus

import (
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/crossfit-bench/crossfit/contracts"
)

func TestWorkGoesOnAfterTheNumberOfReplicasHasChanged(t *testing.T) {
	b, stop := embeddedIn(t, t.TempDir())
	defer stop()
	b.TakeWork()
	const queue contracts.Queue[int] = contracts.CommandSubjects + "test.numbers"

	for _, b.replicas = range []int{3, 1} {
		handled := make(chan int, 2)
		g := b.NewGroup("test")
		Consume(g, queue, func(_ context.Context, number int) error {
			handled <- number
			return nil
		})
		require.NoError(t, Send(t.Context(), b, queue, strconv.Itoa(b.replicas), b.replicas))
		require.Equal(t, b.replicas, <-handled)
		g.Stop(time.Minute)
	}
}
