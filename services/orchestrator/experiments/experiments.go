// Package experiments runs the variants and repetitions of a definition, in rounds.
package experiments

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/crossfit-bench/crossfit/contracts"
	"github.com/crossfit-bench/crossfit/services/internal/platform/bus"
	"github.com/crossfit-bench/crossfit/services/internal/platform/lists"
	"github.com/crossfit-bench/crossfit/services/orchestrator/runs"
)

// Service keeps the experiments and drives them.
type Service struct {
	bus     *bus.Bus
	runs    *runs.Service
	records bus.Records[storedExperiment]
	// catalog has an entry for each experiment, whose name is all that a list needs to sort and filter.
	catalog bus.Records[bool]
	// underway names the experiments that may still need driving.
	underway bus.Records[underwayMark]
	driveNow bus.Nudge
}

// Start drives the experiments every second, and on a nudge.
func Start(g *bus.Group, bucket jetstream.KeyValue, runs *runs.Service, driveNow bus.Nudge) *Service {
	s := &Service{
		bus: g.Bus, runs: runs, driveNow: driveNow,
		records:  bus.RecordsIn[storedExperiment](g.Bus, bucket, "experiment"),
		catalog:  bus.RecordsIn[bool](g.Bus, bucket, "catalog"),
		underway: bus.RecordsIn[underwayMark](g.Bus, bucket, "underway"),
	}
	g.Tend("experiment", driveNow, s.idsUnderway, s.drive)
	return s
}

// storedExperiment is an experiment's record. Like a run, it is a frozen copy of its definition and files.
type storedExperiment struct {
	contracts.ExperimentStatus
	Hold contracts.Hold `json:"hold,omitzero"`
	// Plan names the object that holds the variants' definitions.
	Plan  string `json:"plan"`
	Files string `json:"files,omitempty"`
	// Funds open the account of each variant's runs, if there is a budget.
	Funds []contracts.Funds `json:"funds,omitempty"`
}

// underwayMark is written before an experiment's record, so that a crash in between loses nothing.
type underwayMark struct {
	Experiment string    `json:"experiment"`
	Benchmark  string    `json:"benchmark"`
	Made       time.Time `json:"made"`
}

func noExperiment(id string) error {
	return contracts.Errorf(contracts.NotFound, "there is no experiment %q", id)
}

// Get reads an experiment.
func (s *Service) Get(ctx context.Context, id string) (contracts.ExperimentStatus, error) {
	stored, err := s.records.Get(ctx, id)
	if err == nil && stored.ID == "" {
		err = noExperiment(id)
	}
	return stored.ExperimentStatus, err
}

func catalogName(e contracts.ExperimentStatus) string {
	return fmt.Sprintf("%020d %s %s", e.Created.UnixMicro(), e.ID, e.Benchmark)
}

func (s *Service) addToCatalog(ctx context.Context, e contracts.ExperimentStatus) error {
	_, err := s.catalog.Update(ctx, catalogName(e), func(listed *bool) error {
		*listed = true
		return nil
	})
	return err
}

// List lists the experiments of a benchmark, or of all, newest first. A limit of zero means no limit.
func (s *Service) List(ctx context.Context, benchmark string, limit, offset int) ([]contracts.ExperimentStatus, error) {
	page, _, err := s.Page(ctx, benchmark, limit, offset)
	return page, err
}

// Page is List that also says how many there are in all.
func (s *Service) Page(ctx context.Context, benchmark string, limit, offset int) (page []contracts.ExperimentStatus, total int, err error) {
	if limit < 0 || offset < 0 {
		return nil, 0, contracts.Errorf(contracts.Invalid, "the limit and the offset cannot be negative")
	}
	all, err := s.idsOf(ctx, benchmark)
	if err != nil {
		return nil, 0, err
	}
	ids := all[min(offset, len(all)):]
	page, err = s.read(ctx, ids[:min(cmp.Or(limit, len(ids)), len(ids))])
	return page, len(all), err
}

func (s *Service) idsOf(ctx context.Context, benchmark string) (ids []string, err error) {
	names, err := s.catalog.Names(ctx)
	for _, name := range slices.Backward(slices.Sorted(slices.Values(names))) {
		if fields := strings.Fields(name); benchmark == "" || fields[2] == benchmark {
			ids = append(ids, fields[1])
		}
	}
	return ids, err
}

// read leaves out those that do not exist yet, or any more.
func (s *Service) read(ctx context.Context, ids []string) ([]contracts.ExperimentStatus, error) {
	all := []contracts.ExperimentStatus{}
	for _, id := range ids {
		if e, err := s.Get(ctx, id); err == nil {
			all = append(all, e)
		} else if !contracts.HasCode(err, contracts.NotFound) {
			return nil, err
		}
	}
	return all, nil
}

// Underway lists the experiments that have not ended, and those that have only just.
func (s *Service) Underway(ctx context.Context) ([]contracts.ExperimentStatus, error) {
	ids, err := s.idsUnderway(ctx)
	if err != nil {
		return nil, err
	}
	return s.read(ctx, ids)
}

// Abort starts no further run, and has those under way aborted. An experiment that has ended stays as it is.
func (s *Service) Abort(ctx context.Context, id string) (contracts.ExperimentStatus, error) {
	defer s.driveNow.Send()
	stored, err := s.records.Update(ctx, id, func(e *storedExperiment) error {
		if e.ID == "" {
			return noExperiment(id)
		}
		if e.State == contracts.Underway {
			e.State = contracts.Aborting
		}
		return nil
	})
	return stored.ExperimentStatus, err
}

// Delete removes the record of an experiment that has ended. Its runs stay.
func (s *Service) Delete(ctx context.Context, id string) error {
	e, err := s.Get(ctx, id)
	if err != nil {
		return err
	}
	if e.Ended.IsZero() {
		return contracts.Errorf(contracts.Conflict, "experiment %s has not ended; abort it first", id)
	}
	if err := s.bus.RequestFileSweep(ctx); err != nil {
		return err
	}
	if err := s.records.Delete(ctx, id); err != nil {
		return err
	}
	return s.catalog.Delete(ctx, catalogName(e))
}

// FinishedRuns returns the ids of an experiment's finished runs, in their order.
func (s *Service) FinishedRuns(ctx context.Context, id string) (ids []string, err error) {
	experiment, err := s.Get(ctx, id)
	for _, trial := range experiment.Trials {
		if trial.Counts() {
			ids = append(ids, trial.Run)
		}
	}
	if err != nil {
		return nil, err
	}
	if ids, err = s.existing(ctx, ids); err == nil && len(ids) == 0 {
		err = contracts.Errorf(contracts.Invalid, "no run of experiment %s has finished", id)
	}
	return ids, err
}

// Busy reports whether an experiment is under way. In doubt, one is.
func (s *Service) Busy(ctx context.Context) bool {
	ids, err := s.idsUnderway(ctx)
	return err != nil || len(ids) > 0
}

// Running reports whether an experiment of a benchmark is under way.
func (s *Service) Running(ctx context.Context, benchmark string) (bool, error) {
	marks, err := s.underway.All(ctx)
	return slices.ContainsFunc(marks, func(mark underwayMark) bool { return mark.Benchmark == benchmark }), err
}

// FilesInUse lists the hashes of all experiments' files.
func (s *Service) FilesInUse(ctx context.Context) ([]string, error) {
	all, err := s.records.All(ctx)
	return lists.Map(all, func(e storedExperiment) string { return e.Files }), err
}
