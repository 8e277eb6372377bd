package analyzer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/crossfit-bench/crossfit/contracts"
	"github.com/crossfit-bench/crossfit/services/analyzer/scales"
	"github.com/crossfit-bench/crossfit/services/internal/present"
	"github.com/crossfit-bench/crossfit/services/internal/present/report"
	"github.com/crossfit-bench/crossfit/services/internal/spec/configuration"
)

// metricSections lays VM runs out. Runs that failed are named, and pooled with nothing.
func (a *analyzer) metricSections(ctx context.Context, runs []contracts.Run, request contracts.ReportRequest) ([]present.Section, error) {
	sides := reportSides(runs, request.Sides)
	runs = slices.SortedStableFunc(slices.Values(runs), func(a, b contracts.Run) int { return a.Created.Compare(b.Created) })
	var results report.MetricResults
	var finished []contracts.Run
	var unfinished []string
	for _, run := range runs {
		if !configuration.IsPartial(run) {
			finished = append(finished, run)
		} else {
			unfinished = append(unfinished, run.ID+" ("+string(run.State())+")")
		}
	}
	shown := configuration.Group(finished)
	if len(finished) == 0 {
		shown = configuration.Group(runs)
	} else if len(unfinished) > 0 {
		results.Warnings = append(results.Warnings, fmt.Sprintf("Left out because they did not finish: %.500s", strings.Join(unfinished, ", ")))
	}
	err := a.completeIndex(ctx, benchmarksOf(runs)...)
	if err != nil {
		return nil, err
	}
	if results.Rows, err = a.storedMetrics(ctx, finished); err != nil {
		return nil, err
	}
	results.Across = scales.Across(results.Rows)
	if len(shown) > maxReportedConfigurations {
		results.Warnings = append(results.Warnings, fmt.Sprintf("Single runs are shown for only %d of the %d configurations.", maxReportedConfigurations, len(shown)))
	}
	several := len(benchmarksOf(runs)) > 1
	results.Latest = make([]report.MetricRun, min(len(shown), maxReportedConfigurations))
	err = inParallel(ctx, len(results.Latest), func(ctx context.Context, i int) (err error) {
		run := shown[i][len(shown[i])-1]
		name := configuration.Marked(run)
		if at := slices.IndexFunc(results.Rows, func(row contracts.RunMetric) bool { return row.Run == run.ID }); at >= 0 {
			name = results.Rows[at].Configuration
		}
		results.Latest[i].Name = present.ConfigurationName(run.Definition.Name, name, several)
		results.Latest[i].Summary, err = a.summarizeMetrics(ctx, run)
		return err
	})
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(runs, func(run contracts.Run) bool { return run.Provider == contracts.Local }) {
		results.Warnings = append(results.Warnings, localNote)
	}
	if lineup := admitted(sides, request.Sides); len(lineup) > 1 {
		if results.Judgement, err = a.judge(ctx, lineup, request); err != nil {
			return nil, err
		}
	}
	return report.Machines(results, several), nil
}
