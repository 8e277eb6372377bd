package analyzer

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/crossfit-bench/crossfit/services/internal/platform/bus"
)

// parallelQueries is how many of an answer's queries run at once.
const parallelQueries = 4

func inParallel(ctx context.Context, count int, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelQueries)
	for i := range count {
		group.Go(func() error { return bus.Guarded(func() error { return do(ctx, i) }) })
	}
	return group.Wait()
}

func together(ctx context.Context, tasks ...func(context.Context) error) error {
	return inParallel(ctx, len(tasks), func(ctx context.Context, i int) error { return tasks[i](ctx) })
}
