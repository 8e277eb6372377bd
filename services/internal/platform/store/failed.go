package store

import (
	"context"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/crossfit-bench/crossfit/contracts"
)

// FailedRequests lists the requests that failed for their client and whose spans are stored, slowest first.
// No model is applied to those, so their times are the client's. A trace id chooses one of them.
func (s *Store) FailedRequests(ctx context.Context, run, traceID string, limit int) ([]contracts.TracedRequest, error) {
	const statement = `
		WITH failures AS (SELECT * FROM requests FINAL WHERE run = {run:String} AND outcome != 'ok' AND {id:String} IN ('', trace_id))
		SELECT trace_id, toUnixTimestamp64Micro(sent), duration_us / 1000, status, toString(outcome) FROM failures
		WHERE trace_id IN (SELECT trace_id FROM spans WHERE run = {run:String} AND trace_id IN (SELECT trace_id FROM failures))
		ORDER BY duration_us DESC, trace_id LIMIT {limit:UInt64}`
	p := params{"run": run, "id": traceID, "limit": limit}
	if found, err := s.exists(ctx, "requests WHERE run = {run:String} AND outcome != 'ok'", p); !found {
		return nil, err
	}
	return readRows(ctx, s, statement, p, func(row driver.Rows, r *contracts.TracedRequest) error {
		r.Failed, r.Start = true, contracts.UnknownStart
		return row.Scan(&r.TraceID, &r.Began, &r.Duration, &r.Status, (*string)(&r.Outcome))
	})
}

// FailedTraces is FailedRequests for a run without client records, in which a trace's root says how its request ended.
func (s *Store) FailedTraces(ctx context.Context, run string, limit int) ([]contracts.TracedRequest, error) {
	const failed = "AND failed AND client_us < 0"
	p := params{"run": run, "limit": limit}
	if found, err := s.exists(ctx, "traces WHERE run = {run:String} "+failed, p); !found {
		return nil, err
	}
	return s.tracedRequests(ctx, failed+" ORDER BY if(duration_us = 0, root_us, duration_us) DESC, trace_id LIMIT {limit:UInt32}", p)
}
