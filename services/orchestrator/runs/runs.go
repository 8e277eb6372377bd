package runs

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/crossfit-bench/crossfit/contracts"
	"github.com/crossfit-bench/crossfit/services/internal/platform/lists"
	"github.com/crossfit-bench/crossfit/services/internal/platform/text"
)

// Get reads a run.
func (s *Service) Get(ctx context.Context, id string) (contracts.Run, error) {
	return s.bus.Run(ctx, id)
}

// List returns the matching runs, newest first, as they stand now.
func (s *Service) List(ctx context.Context, filter contracts.RunFilter) ([]contracts.Listing, error) {
	filter.State = contracts.State(strings.ToUpper(string(filter.State)))
	if states := contracts.States(); filter.State != "" && !slices.Contains(states, filter.State) {
		names := lists.Map(states, func(state contracts.State) string { return string(state) })
		return nil, contracts.Errorf(contracts.Invalid, "there is no state %q; %s", filter.State, text.Suggest(string(filter.State), names))
	}
	if filter.Limit < 0 || filter.Offset < 0 {
		return nil, contracts.Errorf(contracts.Invalid, "the limit and the offset cannot be negative")
	}
	if err := s.SyncStore(ctx); err != nil {
		return nil, err
	}
	return s.store.ListRuns(ctx, filter)
}

// Count says how many runs List would return without a limit and an offset.
func (s *Service) Count(ctx context.Context, filter contracts.RunFilter) (int, error) {
	filter.State = contracts.State(strings.ToUpper(string(filter.State)))
	return s.store.CountRuns(ctx, filter)
}

// Groups lists the benchmarks and the providers by which runs can be filtered.
func (s *Service) Groups(ctx context.Context) (benchmarks, providers []string, err error) {
	return s.store.RunGroups(ctx)
}

// ParsePeriod reads the bounds of a RunFilter, each empty, a UTC date or an RFC 3339 time. Both dates are included.
func ParsePeriod(since, until string) (from, to time.Time, err error) {
	parse := func(value string, days int) (time.Time, error) {
		if day, err := time.Parse(time.DateOnly, value); err == nil {
			return day.AddDate(0, 0, days), nil
		}
		moment, err := time.Parse(time.RFC3339, value)
		if err != nil && value != "" {
			return moment, contracts.Errorf(contracts.Invalid, "%q is neither a date like 2027-01-31 nor a time like 2027-01-31T12:00:00Z", value)
		}
		return moment, nil
	}
	if from, err = parse(since, 0); err != nil {
		return from, to, err
	}
	to, err = parse(until, 1)
	return from, to, err
}

// Logs passes a run's log to emit; with follow, until the run has settled.
func (s *Service) Logs(ctx context.Context, id string, follow bool, emit func(contracts.LogEntry) error) error {
	return s.bus.ReadLog(ctx, id, follow, emit)
}

// Abort stops a run and releases its resources. A run that has ended stays as it is.
func (s *Service) Abort(ctx context.Context, id string) (contracts.Run, error) {
	return s.update(ctx, id, func(m machine) error {
		m.abort()
		return nil
	})
}

// Keep has a run hold its resources for that long.
func (s *Service) Keep(ctx context.Context, id string, duration contracts.Duration) (contracts.Run, error) {
	if err := CheckHold(contracts.Hold{Always: duration}); err != nil {
		return contracts.Run{}, err
	}
	return s.update(ctx, id, func(m machine) error { return m.keep(duration) })
}

// Redo begins a new attempt at a step, once edit has changed the run or refused.
// A run that had ended keeps its outcome if that fails, unless edit takes away its Earlier.
// Edit must replace the run's slices and maps, not alter them.
func (s *Service) Redo(ctx context.Context, id string, step contracts.Step, why string, edit func(*contracts.Run) error) (contracts.Run, error) {
	return s.update(ctx, id, func(m machine) error {
		if m.Step == contracts.Done {
			m.remember()
		}
		if err := edit(m.Run); err != nil {
			return err
		}
		return m.redo(step, why)
	})
}

// Brief shortens a reason that a record holds many of. The run has it in full.
func Brief(reason string) string {
	const limit = 240
	if len(reason) <= limit {
		return reason
	}
	return strings.ToValidUTF8(reason[:limit], "") + "…"
}
