package store

import (
	"context"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/crossfit-bench/crossfit/contracts"
)

// wantedRuns takes ids as one text, which is far quicker to parse than an array of thousands.
const wantedRuns = "splitByChar(',', {runs:String})"

// Totals returns the headline figure of those runs of requests that have been analyzed, from the same rows as their summaries.
// With alike, it covers the same requests in every run, as in a comparison: all of them if one run has no warm ones.
// A run of earlier contracts.PathRules has none, since its total cannot stand beside the others.
func (s *Store) Totals(ctx context.Context, runs []string, alike bool) (map[string][]contracts.Measure, error) {
	covered := "covers"
	if alike {
		covered = "if((SELECT count() FROM analyses FINAL WHERE run IN " + wantedRuns + " AND covers = 'all' AND complete > 0) > 0, 'all', covers)"
	}
	// The view run_operations would unfold every operation with its sample, only to keep the last of one kind.
	return s.measures(ctx, runs, `
		WITH arrayLastIndex(kind -> kind = `+covered+`, operations.start_kind) AS total
		SELECT run, {total:String}, 'ms', operations.n[total], operations.p50[total] FROM analyses FINAL
		WHERE run IN `+wantedRuns+` AND rules >= {rules:UInt8} AND total > 0`, params{"total": contracts.TotalOperation, "rules": contracts.PathRules})
}

// MetricMedians returns the headline figures of those VM runs that have been analyzed.
func (s *Store) MetricMedians(ctx context.Context, runs []string) (map[string][]contracts.Measure, error) {
	return s.measures(ctx, runs, `
		SELECT run, toString(metric) AS name, toString(unit), n, assumeNotNull(p50) FROM latest_metrics
		WHERE run IN `+wantedRuns+` AND scale IN ('interval', 'ratio') AND p50 IS NOT NULL ORDER BY name`, params{})
}

func (s *Store) measures(ctx context.Context, runs []string, statement string, p params) (map[string][]contracts.Measure, error) {
	measures := map[string][]contracts.Measure{}
	if len(runs) == 0 {
		return measures, nil
	}
	p["runs"] = strings.Join(runs, ",")
	err := s.query(ctx, statement, p, func(row driver.Rows) error {
		var run string
		var measure contracts.Measure
		err := row.Scan(&run, &measure.Name, &measure.Unit, asInt(&measure.N), &measure.P50)
		measures[run] = append(measures[run], measure)
		return err
	})
	return measures, err
}

// Origins says what started each of those runs that came from a stored definition or an experiment.
func (s *Store) Origins(ctx context.Context, runs []string) (map[string]contracts.Origin, error) {
	const statement = "SELECT run, origin FROM runs FINAL WHERE run IN " + wantedRuns + " AND origin != ''"
	origins := map[string]contracts.Origin{}
	err := s.query(ctx, statement, params{"runs": strings.Join(runs, ",")}, func(row driver.Rows) error {
		var run string
		var origin contracts.Origin
		err := row.Scan(&run, asJSON(&origin))
		origins[run] = origin
		return err
	})
	return origins, err
}

// RunGroups lists the benchmarks and the providers that runs have, each in order.
func (s *Store) RunGroups(ctx context.Context) (benchmarks, providers []string, err error) {
	const statement = "SELECT arraySort(groupUniqArray(toString(benchmark))), arraySort(groupUniqArray(toString(provider))) FROM runs"
	err = s.readRow(ctx, statement, nil, &benchmarks, &providers)
	return benchmarks, providers, err
}
