// Package analyzer turns stored measurements into statistics, comparisons and reports.
package analyzer

import (
	"context"
	"sync/atomic"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"

	"github.com/crossfit-bench/crossfit/contracts"
	"github.com/crossfit-bench/crossfit/services/internal/platform/bus"
	"github.com/crossfit-bench/crossfit/services/internal/platform/store"
	"github.com/crossfit-bench/crossfit/services/internal/present/report"
	"github.com/crossfit-bench/crossfit/services/internal/spec/configuration"
)

// Config holds the settings of the service.
type Config struct {
	// Prices names a price table that replaces the built-in one.
	Prices string
}

// Flags declares the settings that users give.
func (c *Config) Flags(flags *pflag.FlagSet) {
	flags.StringVar(&c.Prices, "prices", "", "a price table to use instead of the built-in one; see: crossfit prices")
}

type analyzer struct {
	bus    *bus.Bus
	store  *store.Store
	config Config
	// lifetime ends when the service stops.
	lifetime context.Context
	renewals singleflight.Group
	// sealer is read when it is first needed.
	sealer  atomic.Pointer[configuration.Sealer]
	interim atomic.Pointer[interim]
	routeView
	joinView
}

// Start joins the bus.
func Start(g *bus.Group, s *store.Store, config Config) error {
	a := &analyzer{bus: g.Bus, store: s, config: config, lifetime: g.Context()}
	bus.Work(g, contracts.Analyze, a.analyze)
	bus.Answer(g, contracts.Summarize, a.summarize)
	bus.Answer(g, contracts.Compare, a.compare)
	bus.Answer(g, contracts.Rank, a.rank)
	bus.Answer(g, contracts.EstimateCost, a.cost)
	bus.Answer(g, contracts.EstimatePlan, a.estimate)
	bus.Answer(g, contracts.TallyRun, a.tally)
	bus.Answer(g, contracts.JudgeRounds, a.look)
	bus.Answer(g, contracts.Recommend, a.recommend)
	bus.Answer(g, contracts.PriceExperiment, a.experimentCost)
	bus.Answer(g, contracts.NameConfigurations, a.nameConfigurations)
	bus.Answer(g, contracts.DescribeHistory, a.history)
	bus.Answer(g, contracts.DescribeExperiment, a.experimentResults)
	bus.AnswerStream(g, contracts.Export, a.export)
	bus.Answer(g, contracts.RestoreBundle, a.restore)
	bus.Answer(g, report.Layout, a.layout)
	bus.Answer(g, contracts.FindSlowest, a.slowest)
	bus.Answer(g, contracts.DrawWaterfall, a.waterfall)
	bus.Answer(g, contracts.FindVariability, a.variability)
	bus.Answer(g, contracts.RefreshMetrics, a.refreshMetrics)
	bus.Answer(g, contracts.FindDrift, a.renewedDrift)
	g.Repeat(driftRefresh, nil, a.refreshDrift)
	g.Go(a.completeIndexForDashboards)
	g.Go(a.renewForDashboards)
	return nil
}

// analyze also finishes in an aborted run, whose results are worth keeping.
func (a *analyzer) analyze(_ context.Context, job *bus.Job) (contracts.Findings, error) {
	if job.Run.Drafting() {
		if err := a.store.AdoptDraft(job.Finishing(), job.Run); err != nil {
			return contracts.Findings{}, err
		}
	}
	var indexing errgroup.Group
	if job.Run.Outcome == "" {
		indexing.Go(func() error { return bus.Guarded(func() error { return a.index(job.Finishing(), job.Run) }) })
	}
	analyze := a.analyzeRequests
	if job.Run.Kind == contracts.VM {
		analyze = a.analyzeMetrics
	}
	failure := analyze(job.Finishing(), job.Run)
	if err := indexing.Wait(); err != nil {
		return contracts.Findings{}, err
	}
	return contracts.Findings{}, failure
}

func (a *analyzer) summarize(ctx context.Context, request contracts.SummaryRequest) (contracts.Summary, error) {
	run, err := a.bus.Run(ctx, request.Run)
	if err != nil {
		return contracts.Summary{}, err
	}
	if a, err = a.chosenRoute(ctx, request.Route, run); err != nil {
		return contracts.Summary{}, err
	}
	if run.Kind == contracts.VM {
		return a.summarizeMetrics(ctx, run)
	}
	return a.summarizeRequests(ctx, run, request.Start)
}
