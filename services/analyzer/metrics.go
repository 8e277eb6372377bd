package analyzer

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/crossfit-bench/crossfit/contracts"
	"github.com/crossfit-bench/crossfit/services/analyzer/scales"
	"github.com/crossfit-bench/crossfit/services/internal/platform/lists"
	"github.com/crossfit-bench/crossfit/services/internal/platform/observe"
	"github.com/crossfit-bench/crossfit/services/internal/platform/store"
	"github.com/crossfit-bench/crossfit/services/internal/spec/configuration"
)

// coursePoints limits the points of one machine's course of one metric.
const coursePoints = 240

func (a *analyzer) refreshMetrics(ctx context.Context, request contracts.SummaryRequest) (none struct{}, err error) {
	run, err := a.bus.Run(ctx, request.Run)
	if err != nil {
		return none, err
	}
	_, err = a.storeMetrics(ctx, run)
	return none, err
}

// analyzeMetrics is the analyze step of a VM run. A benchmark that declares metrics and submits nothing has not worked.
func (a *analyzer) analyzeMetrics(ctx context.Context, run contracts.Run) error {
	metrics, err := a.storeMetrics(ctx, run)
	if err == nil && run.Outcome == "" && len(metrics) > 0 && len(unobserved(metrics)) == len(metrics) {
		return errors.New("the benchmark submitted no value; its commands do that with: crossfit-helper value " + metrics[0].Name + " VALUE")
	}
	return err
}

func (a *analyzer) storeMetrics(ctx context.Context, run contracts.Run) ([]contracts.MetricSummary, error) {
	metrics, err := a.describeMetrics(ctx, run)
	if err != nil || len(metrics) == 0 {
		return nil, err
	}
	sealed, err := a.sealed(ctx, run)
	if err != nil {
		return nil, err
	}
	return metrics, a.store.SaveRunMetrics(ctx, store.AnalyzedRun{Run: run, Configuration: configuration.Marked(sealed[0]), Metrics: metrics})
}

func unobserved(metrics []contracts.MetricSummary) (names []string) {
	for _, metric := range metrics {
		if metric.N == 0 {
			names = append(names, metric.Name)
		}
	}
	return names
}

func (a *analyzer) summarizeMetrics(ctx context.Context, run contracts.Run) (contracts.Summary, error) {
	summary := contracts.Summary{Listing: run.Listing(), Hosts: lists.Map(run.Hosts, contracts.Host.Described)}
	metrics, err := a.describeMetrics(ctx, run)
	if err != nil {
		return summary, err
	}
	var series []string
	for _, metric := range metrics {
		if observe.Measured(metric.Scale) && metric.N > 1 {
			series = append(series, metric.Name)
		}
	}
	if len(series) > 0 {
		courses, err := a.store.ObservedCourses(ctx, run, series, coursePoints)
		if err != nil {
			return summary, err
		}
		for i := range metrics {
			metrics[i].Course = courses[metrics[i].Name]
		}
	}
	summary.Metrics = metrics
	if run.Provider == contracts.Local {
		summary.Notes = append(summary.Notes, localNote)
	}
	if run.Attempt > 1 {
		summary.Notes = append(summary.Notes, "The benchmark was started again on the same machines; only the last attempt counts.")
	}
	if missing := unobserved(metrics); len(missing) > 0 && run.Settled() && run.Outcome == "" {
		summary.Warnings = append(summary.Warnings, "No value was submitted for "+strings.Join(missing, ", ")+".")
	} else if run.Outcome != "" && len(missing) < len(metrics) {
		summary.Warnings = append(summary.Warnings, "The run did not finish, so these are only the values that it had submitted by then.")
	}
	return summary, nil
}

// describeMetrics gives each declared metric the statistics that its scale allows.
func (a *analyzer) describeMetrics(ctx context.Context, run contracts.Run) ([]contracts.MetricSummary, error) {
	metrics := make([]contracts.MetricSummary, len(run.Definition.Metrics))
	byName := map[string]*contracts.MetricSummary{}
	var counted []string
	for i, m := range run.Definition.Metrics {
		metrics[i] = contracts.MetricSummary{Name: m.Name, Unit: m.Unit, Scale: m.Scale, Direction: m.Direction, HourlyPrice: run.Definition.HourlyPrice()}
		byName[m.Name] = &metrics[i]
		if !observe.Measured(m.Scale) {
			counted = append(counted, m.Name)
		}
	}
	moments, err := a.store.ObservedMoments(ctx, run)
	for _, m := range moments {
		switch metric := byName[m.Metric]; {
		case metric == nil || !observe.Measured(metric.Scale):
		case m.AllRoles:
			metric.MetricStats = scales.Allowed(metric.Scale, m.MetricStats)
			metric.ForPrice = scales.ForPrice(metric.Scale, metric.Direction, metric.Mean, metric.HourlyPrice)
		default:
			metric.Roles = append(metric.Roles, contracts.RoleStats{Role: m.Role, MetricStats: scales.Allowed(metric.Scale, m.MetricStats)})
		}
	}
	if err == nil && len(counted) > 0 {
		err = a.countValues(ctx, run, counted, byName)
	}
	for _, metric := range byName {
		if len(metric.Roles) < 2 {
			metric.Roles = nil
		}
	}
	return metrics, err
}

func (a *analyzer) countValues(ctx context.Context, run contracts.Run, names []string, metrics map[string]*contracts.MetricSummary) error {
	totals, byRole := map[string]scales.Tally{}, map[string]map[string]scales.Tally{}
	for _, name := range names {
		totals[name], byRole[name] = scales.Tally{}, map[string]scales.Tally{}
	}
	err := a.store.ObservedCounts(ctx, run, names, func(metric, role, label string, rank float64, n int) {
		value := scales.Value{Rank: rank, Label: label}
		if byRole[metric][role] == nil {
			byRole[metric][role] = scales.Tally{}
		}
		totals[metric][value] += n
		byRole[metric][role][value] = n
	})
	for _, name := range names {
		metric := metrics[name]
		metric.MetricStats = totals[name].Stats(metric.Scale)
		for _, role := range slices.Sorted(maps.Keys(byRole[name])) {
			metric.Roles = append(metric.Roles, contracts.RoleStats{Role: role, MetricStats: byRole[name][role].Stats(metric.Scale)})
		}
	}
	return err
}

func (a *analyzer) variability(ctx context.Context, request contracts.VariabilityRequest) ([]contracts.Variability, error) {
	if err := a.completeIndex(ctx); err != nil {
		return nil, err
	}
	rows, err := a.store.RunMetrics(ctx, request.Of, request.Of)
	if err != nil {
		return nil, err
	}
	rows = slices.DeleteFunc(rows, func(row contracts.RunMetric) bool { return !row.Succeeded })
	found := map[string]bool{}
	for _, row := range rows {
		found[row.Run], found[row.Benchmark] = true, true
	}
	for _, name := range request.Of {
		if !found[name] {
			return nil, contracts.Errorf(contracts.NotFound, "%.70q is neither a finished VM run with values nor a benchmark that has one", name)
		}
	}
	return scales.Across(rows), nil
}
