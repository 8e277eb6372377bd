package store

import (
	"context"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/crossfit-bench/crossfit/contracts"
	"github.com/crossfit-bench/crossfit/services/internal/platform/lists"
)

// AnalyzedRun is a VM run with the statistics of its metrics.
type AnalyzedRun struct {
	contracts.Run
	// Configuration is its name until run_configurations has one.
	Configuration string
	Metrics       []contracts.MetricSummary
}

// SaveRunMetrics stores the statistics of runs for questions about many runs.
func (s *Store) SaveRunMetrics(ctx context.Context, runs ...AnalyzedRun) error {
	const statement = `INSERT INTO run_metrics (run, metric, version, attempt, benchmark, provider, created, succeeded, configuration,
		instance_type, region, cpu_model, kernel, hourly_price, unit, scale, direction, n, mean, std, rsd, min, p50, p95, max, median_level, counts)`
	return s.insert(ctx, statement, func(batch driver.Batch) error {
		for _, run := range runs {
			fact := func(of func(contracts.Host) string) string {
				return strings.Join(slices.Compact(lists.Map(run.Hosts, of)), " + ")
			}
			for _, m := range run.Metrics {
				counts := map[string]uint64{}
				for _, count := range m.Counts {
					counts[count.Label] = uint64(count.N)
				}
				var price *float64
				if m.HourlyPrice > 0 {
					price = &m.HourlyPrice
				}
				// Values are only ever added to an attempt, so of two writers the one that saw more is right.
				version := uint64(run.Attempt)<<40 | uint64(m.N)
				err := batch.Append(run.ID, m.Name, version, uint32(run.Attempt), run.Definition.Name, run.Provider, run.Created,
					run.Outcome == "", run.Configuration,
					fact(func(h contracts.Host) string { return h.Type }), fact(func(h contracts.Host) string { return h.Region }),
					fact(func(h contracts.Host) string { return h.CPUModel }), fact(func(h contracts.Host) string { return h.Kernel }),
					price, m.Unit, m.Scale, m.Direction, uint64(m.N), m.Mean, m.Std, m.RSD, m.Min, m.P50, m.P95, m.Max, m.MedianLevel, counts)
				if err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// RunMetrics returns the stored metrics of the named runs, and of the named benchmarks' runs.
func (s *Store) RunMetrics(ctx context.Context, runs, benchmarks []string) ([]contracts.RunMetric, error) {
	return s.runMetrics(ctx, "vm_metrics", runs, benchmarks)
}

// UngroupedMetrics is a quicker RunMetrics whose names of configurations must not be relied on.
func (s *Store) UngroupedMetrics(ctx context.Context, runs []string) ([]contracts.RunMetric, error) {
	return s.runMetrics(ctx, "latest_metrics", runs, nil)
}

func (s *Store) runMetrics(ctx context.Context, view string, runs, benchmarks []string) ([]contracts.RunMetric, error) {
	return readRows(ctx, s, `
		SELECT run, attempt, succeeded, benchmark, created, configuration, metric, unit, scale, direction, ifNull(hourly_price, 0),
		       n, mean, std, rsd, p50, median_level, mapKeys(counts), mapValues(counts)
		FROM `+view+`
		WHERE run IN {runs:Array(String)} OR benchmark IN {benchmarks:Array(String)}
		ORDER BY benchmark, metric, configuration, created`, params{"runs": runs, "benchmarks": benchmarks}, func(row driver.Rows, m *contracts.RunMetric) error {
		var labels []string
		var counts []uint64
		err := row.Scan(&m.Run, asInt(&m.Attempt), &m.Succeeded, &m.Benchmark, &m.Created, &m.Configuration, &m.Name, &m.Unit, &m.Scale, &m.Direction, &m.HourlyPrice,
			asInt(&m.N), &m.Mean, &m.Std, &m.RSD, &m.P50, &m.MedianLevel, &labels, &counts)
		for i, count := range counts {
			m.Counts = append(m.Counts, contracts.LabelCount{Label: labels[i], N: int(count)})
		}
		return err
	})
}
