package store

import (
	"context"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/crossfit-bench/crossfit/contracts"
)

// Paths is what an analysis keeps about how a run's requests were explained.
type Paths struct {
	// Rules is the oldest contracts.PathRules among them.
	Rules uint8
	// Repeated counts the complete requests with an event that was delivered again.
	Repeated int
	// AfterResponse describes, in milliseconds, the work after a response in the complete requests that have any.
	AfterResponse contracts.Timing
}

func (s *Store) measurePaths(ctx context.Context, p params, paths *Paths) error {
	const statement = `
		SELECT count(), min(rules), countIf(complete AND repeats > 0), countIf(after_response_us > 0),
			quantilesExactInclusiveIf(0.5, 0.99, 1)(after_response_us / 1000, after_response_us > 0)` + runTraces
	var traces, working int
	var levels []float64
	err := s.readRow(ctx, statement, p, asInt(&traces), &paths.Rules, asInt(&paths.Repeated), asInt(&working), &levels)
	if paths.AfterResponse = timing(working, levels); traces == 0 {
		paths.Rules = contracts.PathRules
	}
	return err
}

// RunsOfEarlierRules lists the runs whose analysis rests on earlier contracts.PathRules, newest first.
func (s *Store) RunsOfEarlierRules(ctx context.Context) ([]string, error) {
	const statement = "SELECT run FROM analyses FINAL WHERE rules < {rules:UInt8} ORDER BY bitAnd(version, 0xFFFFFFFFFFF) DESC"
	p := params{"rules": contracts.PathRules}
	if found, err := s.exists(ctx, "analyses WHERE rules < {rules:UInt8}", p); !found {
		return nil, err
	}
	return column[string](ctx, s, statement, p)
}

// SampleRequests draws some of a run's traced requests that did not fail, of those with at most so many spans. It always draws the same.
func (s *Store) SampleRequests(ctx context.Context, run string, count, mostSpans int) ([]string, error) {
	const statement = "SELECT trace_id" + runTraces + "AND NOT failed AND spans <= {spans:UInt32} ORDER BY cityHash64(trace_id) LIMIT {count:UInt32}"
	return column[string](ctx, s, statement, params{"run": run, "count": count, "spans": mostSpans})
}

// EachSpanName visits a run's spans in groups of one service, name and origin. Those that no model can match are left out.
func (s *Store) EachSpanName(ctx context.Context, run string, use func(contracts.SpanUse)) error {
	const statement = `
		SELECT toString(service), toString(name), toString(origin), count(),
			avg(toUnixTimestamp64Micro(end) - toUnixTimestamp64Micro(start)) / 1000, groupUniqArrayArray(100)(attributes.keys)
		FROM spans FINAL WHERE run = {run:String} AND bitAnd(flags, {inferred:UInt8}) = 0 GROUP BY service, name, origin`
	return s.query(ctx, statement, params{"run": run, "inferred": uint8(contracts.SpanInferred)}, func(row driver.Rows) error {
		var group contracts.SpanUse
		if err := row.Scan(&group.Service, &group.Name, &group.Origin, asInt(&group.Count), &group.Mean, &group.Attributes); err != nil {
			return err
		}
		use(group)
		return nil
	})
}
