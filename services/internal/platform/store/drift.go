package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/crossfit-bench/crossfit/contracts"
)

// HistoryStamp tells one set of a benchmark's finished runs from another.
type HistoryStamp struct {
	// Stored says whether any search of the benchmark is stored.
	Stored bool

	runs uint64
	read time.Time
}

// Drift returns the stamp of a benchmark's history, and the stored search if it is of that very history.
func (s *Store) Drift(ctx context.Context, benchmark string) (stamp HistoryStamp, found *contracts.Drift, err error) {
	stamp.read = time.Now()
	p := params{"benchmark": benchmark}
	if err := s.readRow(ctx, "SELECT stamp FROM history_stamps WHERE benchmark = {benchmark:String}", p, &stamp.runs); err != nil {
		return stamp, nil, err
	}
	p["stamp"] = stamp.runs
	err = s.readRow(ctx, "SELECT true, if(stamp = {stamp:UInt64}, found, '') FROM drift FINAL WHERE benchmark = {benchmark:String}", p, &stamp.Stored, asJSON(&found))
	return stamp, found, err
}

// SaveDrift stores a search, under the stamp that was read before it.
func (s *Store) SaveDrift(ctx context.Context, benchmark string, stamp HistoryStamp, found contracts.Drift) error {
	encoded, err := json.Marshal(found)
	if err != nil {
		return err
	}
	return s.insert(ctx, "INSERT INTO drift (benchmark, searched, stamp, found)", func(batch driver.Batch) error {
		return batch.Append(benchmark, stamp.read, stamp.runs, string(encoded))
	})
}

// OutdatedDrift lists the benchmarks whose stored search is of other runs, and those with enough runs that have none.
func (s *Store) OutdatedDrift(ctx context.Context, fewest int) ([]string, error) {
	return column[string](ctx, s, `
		SELECT benchmark FROM (
			SELECT benchmark, stamp, finished, false AS stored FROM history_stamps
			UNION ALL SELECT benchmark, stamp, toUInt64(0), true FROM drift FINAL)
		GROUP BY benchmark HAVING groupBitXor(stamp) != 0 AND (max(stored) OR max(finished) >= {fewest:UInt64})`, params{"fewest": fewest})
}

// PartMeans gives, by run, the mean milliseconds of its operations, which have no service, and of the spans on its critical path.
func (s *Store) PartMeans(ctx context.Context, runs []string) (operations, path map[string]map[contracts.SpanName]float64, err error) {
	const statement = `
		SELECT toString(run), false, '', toString(name), toFloat64(assumeNotNull(mean)) FROM run_operations
		WHERE run IN {runs:Array(String)} AND covered AND name != {total:String} AND n > 0
		UNION ALL
		SELECT toString(run), true, service, span, mean FROM run_path WHERE run IN {runs:Array(String)}`
	operations, path = map[string]map[contracts.SpanName]float64{}, map[string]map[contracts.SpanName]float64{}
	for _, run := range runs {
		operations[run], path[run] = map[contracts.SpanName]float64{}, map[contracts.SpanName]float64{}
	}
	err = s.query(ctx, statement, params{"runs": runs, "total": contracts.TotalOperation}, func(row driver.Rows) error {
		var run string
		var onPath bool
		var name contracts.SpanName
		var mean float64
		if err := row.Scan(&run, &onPath, &name.Service, &name.Span, &mean); err != nil {
			return err
		}
		if onPath {
			path[run][name] = mean
		} else {
			operations[run][name] = mean
		}
		return nil
	})
	return operations, path, err
}
