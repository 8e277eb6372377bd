package analyzer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/crossfit-bench/crossfit/contracts"
	"github.com/crossfit-bench/crossfit/services/internal/platform/lists"
	"github.com/crossfit-bench/crossfit/services/internal/present"
	"github.com/crossfit-bench/crossfit/services/internal/present/report"
	"github.com/crossfit-bench/crossfit/services/internal/spec/configuration"
)

const (
	// A report on requests draws every run, so it stays readable only up to these numbers.
	maxReportedRuns           = 100
	maxReportedConfigurations = 16
	// fewRequests is the count up to which each request is a dot of its own.
	fewRequests = 600
)

func (a *analyzer) layout(ctx context.Context, request contracts.ReportRequest) (page present.Page, err error) {
	ids := request.Runs
	if request.Sides != nil {
		ids = slices.Concat(ids, slices.Concat(request.Sides.Sides...))
	}
	if len(ids) > mostRuns {
		return page, contracts.Errorf(contracts.TooLarge, "%d runs are more than a report's limit of %d", len(ids), mostRuns)
	}
	runs, err := a.sealedRuns(ctx, ids)
	if err != nil {
		return page, err
	}
	if a, err = a.chosenRoute(ctx, request.Route, runs...); err != nil {
		return page, err
	}
	listings := lists.Map(runs, func(run contracts.Run) contracts.Listing { return run.Listing() })
	switch {
	case len(runs) == 0:
		err = contracts.Errorf(contracts.Invalid, "name the runs to report on")
	case !slices.ContainsFunc(runs, isVM):
		page, err = a.layoutRequests(ctx, runs, request)
	case slices.ContainsFunc(runs, func(run contracts.Run) bool { return !isVM(run) }):
		err = contracts.Errorf(contracts.Invalid, "VM runs and serverless runs have nothing in common to draw; write a report for each kind")
	case strings.TrimSpace(strings.Join(request.Panels, "")) != "":
		err = contracts.Errorf(contracts.Invalid, "%s chooses among the operations of requests, and VM runs have none", contracts.Term("panel"))
	default:
		page.Title = report.Benchmarks(listings)
		page.Sections, err = a.metricSections(ctx, runs, request)
	}
	if err != nil {
		return page, err
	}
	if request.Route != "" {
		page.Title += ", route " + request.Route
	}
	page.Title, page.Subtitle = cmp.Or(request.Title, page.Title), cmp.Or(page.Subtitle, report.Subtitle(listings))
	changes, err := a.driftSection(ctx, listings)
	if len(changes.Blocks) > 0 {
		page.Sections = slices.Insert(page.Sections, min(1, len(page.Sections)), changes)
	}
	page.Sections = append(page.Sections, report.Provenance(listings))
	return page, err
}

func (a *analyzer) layoutRequests(ctx context.Context, runs []contracts.Run, request contracts.ReportRequest) (present.Page, error) {
	if len(runs) > maxReportedRuns {
		return present.Page{}, contracts.Errorf(contracts.Invalid, "a report holds up to %d serverless runs, not %d; name some by their ids", maxReportedRuns, len(runs))
	}
	a, err := a.joiningAsIn(ctx, runs, request.Start)
	if err != nil {
		return present.Page{}, err
	}
	sides := reportSides(runs, request.Sides)
	results := report.Results{Meanings: map[string]string{}, RequestLink: request.RequestLink}
	for i, name := range configuration.Names(sides...) {
		for range sides[i] {
			results.Runs = append(results.Runs, &report.Run{Configuration: fmt.Sprint(i), Subject: name.Subject()})
		}
	}
	runs = slices.Concat(sides...)
	err = inParallel(ctx, len(runs), func(ctx context.Context, i int) error {
		summary, err := a.summarizeRequests(ctx, runs[i], request.Start)
		results.Runs[i].Summary = summary
		if err == nil && summary.Kind == contracts.Import && summary.Requests.Complete > 0 {
			results.Runs[i].Began, err = a.store.FirstRequest(ctx, runs[i].ID)
		}
		return err
	})
	if err != nil {
		return present.Page{}, err
	}
	if results.Panels, err = report.ParsePanels(request.Panels, results.Runs); err != nil {
		return present.Page{}, err
	}
	chosen := report.Representatives(results.Runs)
	if len(chosen) > maxReportedConfigurations {
		return present.Page{}, contracts.Errorf(contracts.Invalid, "a report holds up to %d configurations, not %d; name some runs by their ids", maxReportedConfigurations, len(chosen))
	}
	var tasks []func(context.Context) error
	compared := lineups(sides, results.Runs, request)
	results.Judgements = make([]report.Judgement, len(compared))
	for i, lineup := range compared {
		tasks = append(tasks, func(ctx context.Context) (err error) {
			results.Judgements[i], err = a.judge(ctx, lineup, request)
			return err
		})
	}
	for i, r := range results.Runs {
		if slices.Contains(chosen, r) {
			r.Details = new(report.Details)
			tasks = append(tasks, a.detailTasks(runs[i], r)...)
		}
		for _, operation := range r.Operations {
			results.Meanings[operation.Name] = operationTitle(operation.Name)
		}
		if len(r.Operations) > 0 {
			tasks = append(tasks, func(ctx context.Context) error { return a.sample(ctx, runs[i], r, request.RequestLink != "") })
		}
	}
	if err := together(ctx, tasks...); err != nil {
		return present.Page{}, err
	}
	return report.Serverless(results), nil
}

// detailTasks each fill in another field of a run's details. The slowest comes first.
func (a *analyzer) detailTasks(run contracts.Run, r *report.Run) []func(context.Context) error {
	total := r.Operations[len(r.Operations)-1]
	return []func(context.Context) error{
		func(ctx context.Context) (err error) {
			r.Cost, err = a.cost(ctx, contracts.CostRequest{Run: run.ID})
			if contracts.HasCode(err, contracts.Invalid) { // a mistake in the price table takes nothing from the rest
				r.Cost.Notes, err = []string{"The cost is unknown: " + err.Error()}, nil
			}
			return err
		},
		func(ctx context.Context) (err error) {
			if r.Requests.Complete <= fewRequests {
				r.Each, err = a.store.CompleteRequests(ctx, run.ID, fewRequests)
			} else {
				r.Course, err = a.store.Course(ctx, run.ID)
			}
			return err
		},
		func(ctx context.Context) (err error) {
			r.Median, err = a.nearestWaterfall(ctx, run, r.Covers, total.P50)
			return err
		},
		func(ctx context.Context) (err error) {
			r.Tail, err = a.nearestWaterfall(ctx, run, r.Covers, total.P99)
			return err
		},
	}
}

// sample fills in what a run adds to its side's violins and flame graph.
func (a *analyzer) sample(ctx context.Context, run contracts.Run, r *report.Run, linked bool) error {
	analysis, err := a.analysisOf(ctx, run, true)
	if err != nil {
		return err
	}
	path, err := a.profileOf(ctx, run, analysis, r.PathCovers)
	if err != nil {
		return err
	}
	if r.RouteSamples, err = a.routeSamples(ctx, run, analysis.Routes); err != nil {
		return err
	}
	r.Stacks = path.Stacks
	r.Samples = map[report.Sampled][]float64{}
	for _, o := range analysis.Operations {
		r.Samples[report.Sampled{Start: o.Start, Operation: o.Name}] = o.Sample
	}
	if linked {
		r.Slowest, err = a.store.RecordHolders(ctx, run.ID, r.Covers, r.Operations)
	}
	return err
}
