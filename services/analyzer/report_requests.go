package analyzer

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/crossfit-bench/crossfit/contracts"
	"github.com/crossfit-bench/crossfit/services/internal/platform/lists"
	"github.com/crossfit-bench/crossfit/services/internal/platform/text"
	"github.com/crossfit-bench/crossfit/services/internal/present/report"
	"github.com/crossfit-bench/crossfit/services/internal/trace/tracemodel"
)

const (
	defaultSlowest, maxSlowest = 10, 1000
	// A waterfall draws fewer spans in a report than on its own. More are read, to draw those that come first.
	reportedSpans, shownSpans, readSpans = 100, 2000, 100_000
)

func (a *analyzer) slowest(ctx context.Context, request contracts.SlowestRequest) ([]contracts.TracedRequest, error) {
	if request.Limit < 0 || request.Limit > maxSlowest {
		return nil, contracts.Errorf(contracts.Invalid, "the limit must be between 1 and %d", maxSlowest)
	}
	start, err := checkStart(request.Start)
	if err != nil {
		return nil, err
	}
	run, err := a.renewedRun(ctx, request.Run)
	if err != nil {
		return nil, err
	}
	operation := contracts.TotalOperation
	if request.Operation != "" {
		if operation, err = a.operationNamed(ctx, run, request.Operation); err != nil {
			return nil, err
		}
	}
	limit := cmp.Or(request.Limit, defaultSlowest)
	if operation == contracts.TotalOperation && (start == "" || start == contracts.AnyStart) {
		return a.slowestOfAll(ctx, run.ID, limit)
	}
	return a.store.SlowestRequests(ctx, run.ID, start, operation, limit)
}

// operationNamed finds one of the run's operations, in whatever case the user wrote it.
func (a *analyzer) operationNamed(ctx context.Context, run contracts.Run, name string) (string, error) {
	summary, err := a.summarizeRequests(ctx, run, contracts.AnyStart)
	if err != nil || len(summary.Operations) == 0 {
		return name, err
	}
	names := lists.Map(summary.Operations, func(o contracts.OperationStats) string { return o.Name })
	if slices.Contains(names, name) {
		return name, nil
	}
	if i := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) }); i >= 0 {
		return names[i], nil
	}
	return "", contracts.Errorf(contracts.Invalid, "run %s has no operation %q; %s", run.ID, name, text.Suggest(name, names))
}

func (a *analyzer) waterfall(ctx context.Context, request contracts.WaterfallRequest) (contracts.Waterfall, error) {
	run, err := a.renewedRun(ctx, request.Run)
	if err != nil {
		return contracts.Waterfall{}, err
	}
	traced, found, err := a.tracedRequest(ctx, run.ID, request.TraceID)
	if err != nil {
		return contracts.Waterfall{}, err
	}
	if !found {
		traced = contracts.TracedRequest{TraceID: request.TraceID, Start: contracts.UnknownStart, Reason: "it belongs to no request of the run"}
	}
	waterfall, err := a.drawRequest(ctx, run, traced, shownSpans)
	if err == nil && !found && len(waterfall.Spans) == 0 {
		err = contracts.Errorf(contracts.NotFound, "run %s has no trace %.100q; %s %[1]s lists some", run.ID, request.TraceID, contracts.Term("listSlowest"))
	}
	return waterfall, err
}

func (a *analyzer) nearestWaterfall(ctx context.Context, run contracts.Run, start contracts.StartKind, duration float64) (contracts.Waterfall, error) {
	nearest, err := a.store.NearestRequest(ctx, run.ID, start, duration)
	if err != nil || len(nearest) == 0 {
		return contracts.Waterfall{}, err
	}
	return a.drawRequest(ctx, run, nearest[0], reportedSpans)
}

func (a *analyzer) drawRequest(ctx context.Context, run contracts.Run, request contracts.TracedRequest, limit int) (contracts.Waterfall, error) {
	spans, err := a.store.TraceSpans(ctx, run.ID, []string{request.TraceID}, readSpans)
	if err != nil {
		return contracts.Waterfall{}, err
	}
	path, err := a.pathOf(ctx, run, request, spans[request.TraceID])
	// The critical path's categories are sums of scattered stretches; every other model's operations follow each other.
	consecutive := run.Collection.Model != tracemodel.CriticalPath
	return report.Waterfall(request, spans[request.TraceID], path, consecutive, limit), err
}

// pathOf finds a request's critical path again. It gives none where the spans at hand do not give the stored duration,
// as when a part of the request is in a linked trace.
func (a *analyzer) pathOf(ctx context.Context, run contracts.Run, request contracts.TracedRequest, spans []contracts.Span) ([]contracts.Stretch, error) {
	content, err := a.modelFile(ctx, run)
	if err != nil || !request.Complete {
		return nil, err
	}
	model, err := tracemodel.Load(cmp.Or(run.Definition.Model, run.Collection.Model, tracemodel.CriticalPath), contracts.Files{})
	if content != nil {
		model, err = tracemodel.Parse(run.Definition.Model, content)
	}
	if err != nil {
		return nil, nil // a model that this version cannot read still leaves the spans to draw
	}
	evaluator := model.Evaluator(nil)
	defer evaluator.Release()
	if trace := evaluator.Evaluate(request.TraceID, spans); float64(trace.Duration)/1000 != request.Duration {
		return nil, nil
	}
	return evaluator.Stretches(), nil
}
