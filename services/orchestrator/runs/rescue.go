package runs

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/crossfit-bench/crossfit/contracts"
	"github.com/crossfit-bench/crossfit/services/internal/platform/bus"
	"github.com/crossfit-bench/crossfit/services/internal/platform/lists"
	"github.com/crossfit-bench/crossfit/services/internal/spec/definition"
)

// Rescue is the way out of a release that keeps failing.
func (s *Service) Rescue(ctx context.Context, id string, request contracts.ReleaseRequest) (contracts.Run, error) {
	corrected := len(request.Files.List) > 0
	if corrected && request.GiveUp || request.Removed && (corrected || request.GiveUp) {
		return contracts.Run{}, contracts.Errorf(contracts.Invalid, "give only one of a corrected module, %s and %s", contracts.Term("give_up"), contracts.Term("removed"))
	}
	if request.Removed {
		return s.update(ctx, id, machine.confirmRemoved)
	}
	asked := contracts.Rescue{GiveUp: request.GiveUp}
	if corrected {
		var err error
		if asked.Module, err = s.storeCorrection(ctx, id, request.Files); err != nil {
			return contracts.Run{}, err
		}
	}
	return s.update(ctx, id, func(m machine) error { return m.rescue(asked) })
}

// GivenUp lists the runs that have ended, but may still have resources.
func (s *Service) GivenUp(ctx context.Context) ([]contracts.Run, error) {
	if err := s.SyncStore(ctx); err != nil {
		return nil, err
	}
	ids, err := s.store.PossiblyUnreleased(ctx)
	if err != nil {
		return nil, err
	}
	runs, err := s.bus.ExistingRuns(ctx, ids)
	return slices.DeleteFunc(runs, func(run contracts.Run) bool { return !run.GivenUp() }), err
}

// CountUnreleased counts the runs that may hold resources. Only the store lists those that were given up,
// so they are left out while it does not answer: the others matter most during an outage.
func (s *Service) CountUnreleased(ctx context.Context) (int, error) {
	const patience = 2 * time.Second
	marks, err := s.bus.ActiveRuns(ctx)
	if err != nil {
		return 0, err
	}
	ids := lists.Map(marks, func(mark bus.Mark) string { return mark.Run })
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	listed, _ := s.store.PossiblyUnreleased(limited)
	runs, err := s.bus.ExistingRuns(ctx, lists.AppendNew(ids, listed...))
	return len(slices.DeleteFunc(runs, func(run contracts.Run) bool { return run.Released })), err
}

func (s *Service) storeCorrection(ctx context.Context, id string, files contracts.Files) (hash string, err error) {
	run, err := s.bus.Run(ctx, id)
	if err != nil {
		return "", err
	}
	folder := definition.ModuleFolder(run.Definition)
	if folder == "" {
		return "", contracts.Errorf(contracts.Conflict, "run %s has no module of yours, so there is none to correct", id)
	}
	if err := definition.CheckModuleIn(files, folder); err != nil {
		return "", err
	}
	files.Dir = path.Join(files.Dir, folder)
	return s.bus.PutFiles(ctx, files)
}

// rescue has the next try, which follows at once, do what was asked. Its failures are counted anew, so that the user can wait for it.
func (m machine) rescue(asked contracts.Rescue) error {
	switch {
	case m.GivenUp():
		return contracts.Errorf(contracts.Conflict, "run %s was given up; once you have removed what remained, say so with %s", m.ID, contracts.Term("removed"))
	case m.Step != contracts.Release || m.ReleaseError == "":
		return contracts.Errorf(contracts.Conflict, "run %s has no release that has failed", m.ID)
	case asked.GiveUp:
		m.Rescue.GiveUp = true
		m.record(m.Phase(), "a user gives the release up")
	case asked.Module != "":
		m.Rescue = asked
		m.record(m.Phase(), "a user has corrected the module")
	}
	m.ReleaseFailures, m.NotBefore = 0, time.Time{}
	if m.Started && asked != (contracts.Rescue{}) {
		m.stop()
	}
	return nil
}

// endGivenUp follows the try that has listed what may remain.
func (m machine) endGivenUp() {
	m.ReleaseFailures, m.ReleaseError = 0, "the release was given up; these may remain: "+strings.Join(m.Remains, "; ")
	m.record(contracts.Release.Failure(), Brief(m.ReleaseError))
}

func (m machine) confirmRemoved() error {
	if !m.GivenUp() {
		return contracts.Errorf(contracts.Conflict, "run %s was not given up", m.ID)
	}
	m.Released, m.ReleaseError = true, ""
	m.record(m.State(), "a user has removed what remained")
	return nil
}
