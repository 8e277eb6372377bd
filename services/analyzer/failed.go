package analyzer

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/crossfit-bench/crossfit/contracts"
	"github.com/crossfit-bench/crossfit/services/internal/platform/store"
	"github.com/crossfit-bench/crossfit/services/internal/spec/request"
)

// slowestOfAll ranks a run's traced failures among its slowest complete requests.
func (a *analyzer) slowestOfAll(ctx context.Context, run string, limit int) ([]contracts.TracedRequest, error) {
	var slowest, recorded, unrecorded []contracts.TracedRequest
	if err := together(ctx, func(ctx context.Context) (err error) {
		slowest, err = a.store.SlowestRequests(ctx, run, contracts.AnyStart, contracts.TotalOperation, limit)
		return err
	}, func(ctx context.Context) (err error) {
		if recorded, err = a.store.FailedRequests(ctx, run, "", limit); err != nil {
			return err
		}
		unrecorded, err = a.store.FailedTraces(ctx, run, limit)
		return err
	}); err != nil {
		return nil, err
	}
	for _, failure := range slices.Concat(recorded, unrecorded) {
		slowest = append(slowest, explainFailure(failure))
	}
	slices.SortStableFunc(slowest, func(a, b contracts.TracedRequest) int { return cmp.Compare(b.Duration, a.Duration) })
	return slowest[:min(len(slowest), limit)], nil
}

// tracedRequest reads one request, whether it succeeded or not.
func (a *analyzer) tracedRequest(ctx context.Context, run, traceID string) (contracts.TracedRequest, bool, error) {
	traced, found, err := a.store.TracedRequest(ctx, run, traceID)
	if err != nil || found || traceID == "" {
		return explainFailure(traced), found, err
	}
	failures, err := a.store.FailedRequests(ctx, run, traceID, 1)
	if err != nil || len(failures) == 0 {
		return traced, false, err
	}
	return explainFailure(failures[0]), true, nil
}

func explainFailure(r contracts.TracedRequest) contracts.TracedRequest {
	if r.Complete || !r.Failed {
		return r
	}
	r.Outcome = cmp.Or(r.Outcome, request.OutcomeOfTrace(r.Failed, r.Status))
	ended := store.OutcomeCount{Outcome: r.Outcome}
	if r.Status > 0 {
		ended.Statuses = []uint16{r.Status}
	}
	r.Reason = "the request failed: " + describeFailure(ended)
	return r
}

// tracedFailures has the ids of the requests that failed for their client, and whose spans are stored.
func (a *analyzer) tracedFailures(ctx context.Context, run string) (map[string]bool, error) {
	failures, err := a.store.FailedRequests(ctx, run, "", math.MaxInt32)
	ids := make(map[string]bool, len(failures))
	for _, failure := range failures {
		ids[failure.TraceID] = true
	}
	return ids, err
}
