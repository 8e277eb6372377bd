package analyzer

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/crossfit-bench/crossfit/contracts"
	"github.com/crossfit-bench/crossfit/services/internal/platform/lists"
	"github.com/crossfit-bench/crossfit/services/internal/platform/text"
	"github.com/crossfit-bench/crossfit/services/internal/spec/configuration"
)

// mostRuns bounds one side of a comparison, and an export.
const mostRuns = 1000

// endedRuns reads runs whose results are final, each once.
func (a *analyzer) endedRuns(ctx context.Context, ids []string) ([]contracts.Run, error) {
	if len(ids) > mostRuns {
		return nil, contracts.Errorf(contracts.TooLarge, "%d runs are more than the limit of %d", len(ids), mostRuns)
	}
	runs, err := a.sealedRuns(ctx, ids)
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		if !isMeasured(run) {
			return nil, contracts.Errorf(contracts.Conflict, "run %s is still %s; wait until it has ended", run.ID, run.Phase())
		}
	}
	if len(runs) == 0 {
		return nil, contracts.Errorf(contracts.Invalid, "name at least one run")
	}
	return runs, nil
}

func isMeasured(run contracts.Run) bool { return run.Settled() || run.Step == contracts.Release }

func isVM(run contracts.Run) bool { return run.Kind == contracts.VM }

// entrant is one side, ready to be compared with any of the others.
type entrant struct {
	contracts.ComparedSide
	runs []contracts.Run
	// repeats are the other stored runs of the configuration, where the side has one run and meets another such side.
	repeats  []contracts.Run
	warnings []string
}

// entrants reads a request's sides, and gives each a label that tells it from all the others.
func (a *analyzer) entrants(ctx context.Context, request contracts.RankRequest) (sides []entrant, err error) {
	if err := request.CheckSides(); err != nil {
		return nil, err
	}
	sides = make([]entrant, len(request.Sides))
	runs := make([][]contracts.Run, len(sides))
	for i, ids := range request.Sides {
		if runs[i], sides[i].warnings, err = a.side(ctx, contracts.SideLetter(i), ids, request); err != nil {
			return nil, err
		}
	}
	if err := refuseUnlikeTimes(slices.Concat(runs...)); err != nil {
		return nil, err
	}
	var repeats map[string][]contracts.Run
	if lone := loneRuns(runs); len(lone) > 1 {
		if repeats, err = a.repeatsOf(ctx, lone, mostRepeats); err != nil {
			return nil, err
		}
	}
	for i, name := range configuration.Names(runs...) {
		if sides[i].ComparedSide, sides[i].runs = describeSide(name.String(), runs[i]), runs[i]; len(runs[i]) == 1 {
			sides[i].repeats = repeats[runs[i][0].ID]
		}
	}
	return sides, nil
}

// side reads the runs of one side, and refuses to pool those that do not belong together unless it is asked to.
func (a *analyzer) side(ctx context.Context, name string, ids []string, request contracts.RankRequest) (runs []contracts.Run, warnings []string, err error) {
	if runs, err = a.endedRuns(ctx, ids); err != nil {
		return nil, nil, fmt.Errorf("side %s: %w", name, err)
	}
	mixed, first := map[string]bool{}, configuration.Of(runs[0])
	for _, run := range runs {
		if run.Outcome != "" {
			if !request.AllowFailed {
				return nil, nil, contracts.Errorf(contracts.Invalid,
					"run %s is %s, so its results may be partial; leave it out, or admit it with %s", run.ID, run.Outcome, contracts.Term("allow_failed"))
			}
			warnings = append(warnings, fmt.Sprintf("Run %s is %s, so its results may be partial.", run.ID, run.Outcome))
		}
		differing := unlike(first, configuration.Of(run))
		if len(differing) > 0 && !request.AllowMixed {
			return nil, nil, contracts.Errorf(contracts.Invalid,
				"the runs of side %s do not share one configuration: %s and %s differ in %s; list runs that belong together, or pool them with %s",
				name, runs[0].ID, run.ID, text.Enumerate(differing), contracts.Term("allow_mixed"))
		}
		for _, setting := range differing {
			mixed[setting] = true
		}
	}
	if len(mixed) > 0 {
		warnings = append(warnings, fmt.Sprintf("Side %s pools runs that differ in %s.", name, text.Enumerate(slices.Sorted(maps.Keys(mixed)))))
	}
	if builds := configuration.Builds(runs); builds > 1 {
		warnings = append(warnings, fmt.Sprintf("Side %s pools runs of %d commits, so what changed between those counts as chance.", name, builds))
	}
	return runs, warnings, nil
}

// unlike names the settings that keep two runs from being pooled. It shows no value, since one may be a secret.
func unlike(a, b configuration.Configuration) []string {
	differing, unknown := configuration.Differences(a, b)
	for _, key := range unknown {
		differing = append(differing, "possibly "+key+" (which a bundle left out)")
	}
	return differing
}

// mayPool reports whether a comparison takes these runs as one side, leaving partial ones aside.
func mayPool(runs []contracts.Run) bool {
	runs = slices.DeleteFunc(slices.Clone(runs), configuration.IsPartial)
	if len(runs) == 0 {
		return true
	}
	first := configuration.Of(runs[0])
	return !slices.ContainsFunc(runs[1:], func(run contracts.Run) bool { return len(unlike(first, configuration.Of(run))) > 0 })
}

func describeSide(label string, runs []contracts.Run) contracts.ComparedSide {
	return contracts.ComparedSide{
		Label:     label,
		Runs:      idsOf(runs),
		Labels:    configuration.SharedLabels(runs),
		Benchmark: configuration.Shared(runs, func(r contracts.Run) string { return r.Definition.Name }),
		Provider:  configuration.Shared(runs, func(r contracts.Run) string { return r.Provider }),
		Workload:  configuration.Shared(runs, func(r contracts.Run) string { return r.Load.Workload }),
	}
}

func idsOf(runs []contracts.Run) []string {
	return lists.Map(runs, func(run contracts.Run) string { return run.ID })
}
