package store

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/crossfit-bench/crossfit/contracts"
	"github.com/crossfit-bench/crossfit/services/internal/platform/lists"
)

// Analysis is all that the analyze step finds out about a run.
type Analysis struct {
	Requests contracts.Accounting
	Losses   []contracts.Loss
	Failures map[contracts.Outcome]int
	Troubles map[contracts.Trouble]int `json:",omitempty"`
	// Redirects counts the successes whose status points elsewhere.
	Redirects int
	Lateness  contracts.Timing
	Client    contracts.ClientCheck
	Starts    map[contracts.StartKind]int
	Paths     Paths
	// Covers is the kind of start that statistics cover by default.
	Covers     contracts.StartKind
	Operations []Operation `json:"-"`
	// Unmeasured is read from the names of the run's own operations.
	Unmeasured []string `json:"-"`
	// Triggers has each edge as an operation. The view run_triggers reads it too.
	Triggers []Operation         `json:",omitempty"`
	IdleGaps []contracts.IdleGap `json:",omitempty"`
	// Releases are the versions of their language that the handlers report.
	Releases []string `json:",omitempty"`
	// Profile is that of all complete requests. The views run_path and run_stacks read it too.
	Profile Profile
	// RouteCount is zero if no request has a name. Routes, which the view run_routes reads too, is empty unless there are several.
	RouteCount int
	Routes     []contracts.RouteSummary
	// ByRoute is saved with the rest, and read by RouteAnalysis.
	ByRoute map[string]Analysis `json:"-"`
}

// SaveAnalysis replaces a run's analysis.
func (s *Store) SaveAnalysis(ctx context.Context, run string, attempt int, a Analysis) error {
	details, err := json.Marshal(a)
	if err != nil {
		return err
	}
	losses := lists.Map(a.Losses, func(loss contracts.Loss) []any { return []any{loss.Stage, int64(loss.Count), loss.Reason} })
	operations, samples := make([][]any, len(a.Operations)), make([][]float64, len(a.Operations))
	for i, o := range a.Operations {
		samples[i] = o.Sample
		operations[i] = []any{
			string(o.Start), o.Position, o.Name, uint64(o.N), o.Mean, o.Std, o.Kurtosis,
			o.Min, o.P25, o.P50, o.P75, o.P95, o.P99, o.Max, o.Share, uint64(o.Negative),
		}
	}
	// The attempt leads the version, so that no analyzer's clock can bring an earlier attempt back.
	version := uint64(attempt)<<44 | uint64(time.Now().UnixMilli())
	if err := s.saveRouteAnalyses(ctx, run, attempt, version, a.ByRoute); err != nil {
		return err
	}
	const statement = `INSERT INTO analyses (run, version, attempt, planned, sent, succeeded, traced, complete, warm, cold, preinitialized, covers, losses, details, operations, samples, path_samples)`
	return s.insert(ctx, statement, func(batch driver.Batch) error {
		r := a.Requests
		row := []any{
			run, version, uint32(attempt),
			uint64(r.Planned), uint64(r.Sent), uint64(r.Succeeded), uint64(r.Traced), uint64(r.Complete), uint64(r.Warm),
			uint64(a.Starts[contracts.Cold]), uint64(a.Starts[contracts.Preinitialized]),
			string(a.Covers), losses, string(details), operations,
		}
		columns := batch.Columns()
		for i, value := range row {
			if err := columns[i].AppendRow(value); err != nil {
				return err
			}
		}
		return errors.Join(columns[len(row)].Decode(samplesRow(samples), 1), columns[len(row)+1].Decode(samplesRow(a.Profile.Samples), 1))
	})
}

// Analysis reads what SaveAnalysis stored for that attempt, with the samples only if they are asked for.
func (s *Store) Analysis(ctx context.Context, run string, attempt int, withSamples bool) (a Analysis, found bool, err error) {
	columns := "SELECT true, details, operations"
	var operations []map[string]any
	var samples []string
	fields := []any{&found, asJSON(&a), &operations}
	if withSamples {
		columns, fields = columns+", arrayMap(sample -> "+packed("sample")+", arrayConcat(samples, path_samples))", append(fields, &samples)
	}
	p := params{"run": run, "attempt": attempt}
	if err := s.readRow(ctx, columns+" FROM analyses FINAL WHERE run = {run:String} AND attempt = {attempt:UInt32}", p, fields...); err != nil || !found {
		return a, false, err
	}
	if a.Operations = lists.Map(operations, storedOperation); withSamples {
		a.shareOut(lists.Map(samples, func(sample string) []float64 { return unpack[float64](nil, sample) }))
	}
	return a, true, nil
}

func storedOperation(o map[string]any) Operation {
	figure := func(name string) float64 { return o[name].(float64) }
	return Operation{
		Start: contracts.StartKind(o["start_kind"].(string)), Position: o["position"].(uint32), Kurtosis: figure("kurtosis"),
		OperationStats: contracts.OperationStats{
			Name: o["name"].(string), N: int(o["n"].(uint64)), Negative: int(o["negative"].(uint64)), Mean: figure("mean"), Std: figure("std"), Share: figure("share"),
			Min: figure("min"), P25: figure("p25"), P50: figure("p50"), P75: figure("p75"), P95: figure("p95"), P99: figure("p99"), Max: figure("max"),
		},
	}
}

// shareOut takes the samples of the operations, followed by those of the path's spans.
func (a *Analysis) shareOut(samples [][]float64) {
	for i := range a.Operations {
		a.Operations[i].Sample = samples[i]
	}
	a.Profile.Samples = samples[len(a.Operations):]
}
