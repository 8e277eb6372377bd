package store

import (
	"context"
	"net/http"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"golang.org/x/sync/errgroup"

	"github.com/crossfit-bench/crossfit/contracts"
)

// Measurements are what the measure_ views say about a run as it is stored now.
type Measurements struct {
	// Analysis lacks what follows from the counts below, and what depends on the run's definition.
	Analysis
	// Outcomes are in the order of their names.
	Outcomes []OutcomeCount
	// Answers count the traces that have no client record.
	Answers []AnswerCount
	HeldUp  []TroubleCount
	// Incomplete counts traces by what they lack, the most frequent reason first.
	Incomplete []contracts.Loss
}

// OutcomeCount counts the requests that ended in one way.
type OutcomeCount struct {
	Outcome  contracts.Outcome
	Count    int
	Statuses []uint16
}

// AnswerCount counts the traces whose root span ended in one way.
type AnswerCount struct {
	Failed bool
	Status uint16
	Count  int
}

// Operation describes one operation in the requests that have one kind of start.
type Operation struct {
	contracts.OperationStats
	Start    contracts.StartKind
	Position uint32
	Kurtosis float64
	// Sample holds the durations of up to about 5,000 requests, in the order in which they began.
	Sample []float64
}

// Measure reads every request and trace of a run.
func (s *Store) Measure(ctx context.Context, run string) (Measurements, error) {
	m, p := Measurements{Analysis: Analysis{Starts: map[contracts.StartKind]int{}}}, params{"run": run}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2) // each holds a block of every part; the two longest go first
	group.Go(func() (err error) {
		m.Operations, err = s.MeasureJoined(ctx, run, nil, true)
		return err
	})
	group.Go(func() (err error) {
		m.Profile, err = s.MeasureProfile(ctx, run, contracts.AnyStart)
		return err
	})
	group.Go(func() error { return s.measureRequests(ctx, p, &m) })
	group.Go(func() error { return s.measureClient(ctx, p, &m.Client) })
	group.Go(func() error { return s.measurePaths(ctx, p, &m.Paths) })
	group.Go(func() error { return s.countTraces(ctx, p, &m) })
	group.Go(func() error { return s.countAnswers(ctx, p, &m) })
	group.Go(func() (err error) {
		m.Triggers, err = s.measureTriggers(ctx, p)
		return err
	})
	err := group.Wait()
	return m, err
}

func timing(n int, levels []float64) contracts.Timing {
	if n == 0 {
		return contracts.Timing{}
	}
	return contracts.Timing{N: n, P50: levels[0], P99: levels[1], Max: levels[2]}
}

func (s *Store) measureRequests(ctx context.Context, p params, m *Measurements) error {
	const statement = "SELECT ending, n, statuses, response, scheduled, lateness FROM measure_requests(run = {run:String}) ORDER BY ending"
	return s.query(ctx, statement, p, func(row driver.Rows) error {
		var count OutcomeCount
		var scheduled int
		var response, lateness []float64
		if err := row.Scan((*string)(&count.Outcome), asInt(&count.Count), &count.Statuses, &response, asInt(&scheduled), &lateness); err != nil {
			return err
		}
		switch count.Outcome {
		case "":
			m.Lateness = timing(scheduled, lateness)
			return nil
		case contracts.Succeeded:
			m.Client.Response = timing(count.Count, response)
		}
		m.Outcomes = append(m.Outcomes, count)
		return nil
	})
}

func (s *Store) measureClient(ctx context.Context, p params, check *contracts.ClientCheck) error {
	var n int
	var outside []float64
	err := s.readRow(ctx, "SELECT n, outside, contradictions FROM measure_client(run = {run:String})", p, asInt(&n), &outside, asInt(&check.Contradictions))
	check.Outside = timing(n, outside)
	return err
}

func (s *Store) countTraces(ctx context.Context, p params, m *Measurements) error {
	const statement = `
		SELECT complete, if(complete, toString(start_kind), reason) AS label, if(complete, toString(trouble), '') AS held, count() AS n
		FROM traces FINAL WHERE run = {run:String} AND NOT (failed AND client_us < 0)
		GROUP BY complete, label, held ORDER BY held, if(complete, 0, n) DESC, label`
	return s.query(ctx, statement, p, func(row driver.Rows) error {
		var complete bool
		var label, held string
		var n int
		err := row.Scan(&complete, &label, &held, asInt(&n))
		if !complete {
			m.Incomplete = append(m.Incomplete, contracts.Loss{Count: n, Reason: label})
			return err
		}
		if m.Starts[contracts.StartKind(label)] += n; held != "" {
			m.HeldUp = append(m.HeldUp, TroubleCount{contracts.Trouble(held), contracts.StartKind(label), n})
		}
		return err
	})
}

func (s *Store) countAnswers(ctx context.Context, p params, m *Measurements) error {
	const statement = `
		SELECT false AS recorded, failed, status, count() FROM traces FINAL WHERE run = {run:String} AND client_us < 0 GROUP BY failed, status ORDER BY status
		UNION ALL
		SELECT true, false, status, count() FROM requests FINAL WHERE run = {run:String} AND outcome = 'ok' GROUP BY status`
	return s.query(ctx, statement, p, func(row driver.Rows) error {
		var recorded bool
		var answer AnswerCount
		if err := row.Scan(&recorded, &answer.Failed, &answer.Status, asInt(&answer.Count)); err != nil {
			return err
		}
		if !recorded {
			m.Answers = append(m.Answers, answer)
		}
		if !answer.Failed && answer.Status/100 == 3 && answer.Status != http.StatusNotModified {
			m.Redirects += answer.Count
		}
		return nil
	})
}

// operations reads a source with the columns of measure_joined.
func (s *Store) operations(ctx context.Context, withSamples bool, source string, p params) ([]Operation, error) {
	const columns = "SELECT start_kind, position, name, n, mean, std, kurtosis, min, p25, p50, p75, p95, p99, max, share, negative, "
	sample := "''"
	if withSamples {
		sample = packed("sample")
	}
	return readRows(ctx, s, columns+sample+" FROM "+source+" ORDER BY start_kind, position", p, func(row driver.Rows, o *Operation) error {
		return row.Scan((*string)(&o.Start), &o.Position, &o.Name, asInt(&o.N), &o.Mean, &o.Std, &o.Kurtosis,
			&o.Min, &o.P25, &o.P50, &o.P75, &o.P95, &o.P99, &o.Max, &o.Share, asInt(&o.Negative), asPacked(&o.Sample))
	})
}
