package store

import (
	"context"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/crossfit-bench/crossfit/contracts"
)

// ConfiguredRun is a run with the key and the label of its configuration.
type ConfiguredRun struct {
	contracts.Run
	Key, Label string
}

// SaveConfigurations stores which configuration each run has.
func (s *Store) SaveConfigurations(ctx context.Context, runs ...ConfiguredRun) error {
	return s.insert(ctx, "INSERT INTO configurations (run, attempt, benchmark, kind, created, key, label)", func(batch driver.Batch) error {
		for _, r := range runs {
			if err := batch.Append(r.ID, uint32(r.Attempt), r.Definition.Name, string(r.Kind), r.Created, r.Key, r.Label); err != nil {
				return err
			}
		}
		return nil
	})
}

// UnconfiguredRuns returns some of the runs that have results and no stored configuration. No benchmarks stand for all.
func (s *Store) UnconfiguredRuns(ctx context.Context, benchmarks []string, limit int) ([]contracts.Run, error) {
	chosen := "true"
	if len(benchmarks) > 0 {
		chosen = "benchmark IN {benchmarks:Array(String)}"
	}
	ids, err := column[string](ctx, s, `
		SELECT run FROM runs FINAL
		WHERE `+chosen+` AND run NOT IN (SELECT run FROM configurations WHERE `+chosen+`)
		  AND (state = 'FINISHED' OR (run, attempt) IN (SELECT run, attempt FROM run_metrics WHERE succeeded AND `+chosen+`))
		ORDER BY run LIMIT {limit:UInt64}`, params{"benchmarks": benchmarks, "limit": limit})
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	return readRows(ctx, s, "SELECT record FROM runs FINAL WHERE run IN {runs:Array(String)}", params{"runs": ids}, func(row driver.Rows, run *contracts.Run) error {
		return row.Scan(asJSON(run))
	})
}

// RunsOfConfigurations lists, for each key, the newest runs that have it.
func (s *Store) RunsOfConfigurations(ctx context.Context, keys []string, limit int) (map[string][]string, error) {
	return readMap[[]string](ctx, s, `
		SELECT key, arrayMap(r -> r.2, arraySlice(arraySort(groupArray((-toUnixTimestamp64Micro(created), run))), 1, {limit:UInt64}))
		FROM configurations FINAL WHERE key IN {keys:Array(String)} GROUP BY key`, params{"keys": keys, "limit": limit})
}

// ConfigurationKeys returns the keys of those runs that have one stored.
func (s *Store) ConfigurationKeys(ctx context.Context, ids []string) (map[string]string, error) {
	const statement = "SELECT run, key FROM configurations FINAL WHERE run IN " + wantedRuns
	return readMap[string](ctx, s, statement, params{"runs": strings.Join(ids, ",")})
}
