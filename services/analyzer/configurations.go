package analyzer

import (
	"cmp"
	"context"
	"log/slog"
	"slices"

	"github.com/crossfit-bench/crossfit/contracts"
	"github.com/crossfit-bench/crossfit/services/internal/platform/lists"
	"github.com/crossfit-bench/crossfit/services/internal/platform/store"
	"github.com/crossfit-bench/crossfit/services/internal/spec/configuration"
)

// indexBatch is how many runs' records are in memory while their configurations are worked out.
const indexBatch = 2000

// sealed gives the secrets of runs their seals, which makes them comparable with restored runs and fit for a bundle.
func (a *analyzer) sealed(ctx context.Context, runs ...contracts.Run) ([]contracts.Run, error) {
	if a.sealer.Load() == nil {
		key, err := a.bus.Secret(ctx, "installation", "sealer")
		if err != nil {
			return nil, err
		}
		a.sealer.Store(new(configuration.Sealer(key)))
	}
	runs = slices.Clone(runs)
	for i, run := range runs {
		runs[i] = a.sealer.Load().Seal(run)
	}
	return runs, nil
}

// sealedRuns reads runs, each once.
func (a *analyzer) sealedRuns(ctx context.Context, ids []string) ([]contracts.Run, error) {
	var runs []contracts.Run
	for i, id := range ids {
		if slices.Contains(ids[:i], id) {
			continue
		}
		run, err := a.bus.Run(ctx, id)
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	return a.sealed(ctx, runs...)
}

// index stores the configurations of runs, for the search for repeats and for the dashboards.
func (a *analyzer) index(ctx context.Context, runs ...contracts.Run) error {
	runs, err := a.sealed(ctx, runs...)
	if err != nil {
		return err
	}
	rows := make([]store.ConfiguredRun, len(runs))
	for i, run := range runs {
		rows[i] = store.ConfiguredRun{Run: run, Key: configuration.Of(run).Key, Label: configuration.Label(run)}
	}
	return a.store.SaveConfigurations(ctx, rows...)
}

// completeIndex adds the runs of some benchmarks, or else of all, that were analyzed before there was an index.
func (a *analyzer) completeIndex(ctx context.Context, benchmarks ...string) error {
	for {
		runs, err := a.store.UnconfiguredRuns(ctx, benchmarks, indexBatch)
		if err != nil || len(runs) == 0 {
			return err
		}
		if err := a.index(ctx, runs...); err != nil || len(runs) < indexBatch {
			return err
		}
	}
}

func (a *analyzer) completeIndexForDashboards(ctx context.Context) {
	if !a.bus.AwaitWork(ctx) { // a command that only reads should not wait for this
		return
	}
	if err := a.completeIndex(ctx); err != nil && ctx.Err() == nil {
		slog.Warn("the configurations of earlier runs could not be stored", "error", err)
	}
}

func benchmarksOf(runs []contracts.Run) []string {
	return lists.Distinct(lists.Map(runs, func(run contracts.Run) string { return run.Definition.Name }))
}

// repeatsOf returns, by the ids of some runs, the newest other finished runs of each one's configuration, newest first.
func (a *analyzer) repeatsOf(ctx context.Context, runs []contracts.Run, limit int) (map[string][]contracts.Run, error) {
	if len(runs) == 0 {
		return nil, nil
	}
	if err := a.completeIndex(ctx, benchmarksOf(runs)...); err != nil {
		return nil, err
	}
	runs, err := a.sealed(ctx, runs...)
	if err != nil {
		return nil, err
	}
	keys := lists.Map(runs, func(run contracts.Run) string { return configuration.Of(run).Key })
	indexed, err := a.store.RunsOfConfigurations(ctx, keys, limit+mostRuns)
	if err != nil {
		return nil, err
	}
	repeats := map[string][]contracts.Run{}
	for i, run := range runs {
		if repeats[run.ID], err = a.repeatsAmong(ctx, run, indexed[keys[i]], limit); err != nil {
			return nil, err
		}
	}
	return repeats, nil
}

// repeatsAmong checks what the index says, which is as of each run's analysis. It may since have failed, been changed or been deleted.
// An application that CrossFit did not deploy can get a new build between any two runs, and a real change must
// not pass for chance. So its runs count only once there are enough for most of them to share a build with another.
func (a *analyzer) repeatsAmong(ctx context.Context, run contracts.Run, ids []string, limit int) (repeats []contracts.Run, _ error) {
	const fewestOfUnknownBuilds = 5
	key := configuration.Of(run).Key
	for i := 0; i < len(ids) && len(repeats) < limit; i++ {
		found, err := a.sealedRuns(ctx, ids[i:i+1])
		if contracts.HasCode(err, contracts.NotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if other := found[0]; other.ID != run.ID && !configuration.IsPartial(other) && configuration.Of(other).Key == key {
			repeats = append(repeats, other)
		}
	}
	if configuration.HasUnseenCode(run) && len(repeats) < fewestOfUnknownBuilds {
		return nil, nil
	}
	return repeats, nil
}

// loneRuns are those that have a group to themselves.
func loneRuns(groups [][]contracts.Run) []contracts.Run {
	return slices.Concat(slices.DeleteFunc(slices.Clone(groups), func(runs []contracts.Run) bool { return len(runs) != 1 })...)
}

// nameConfigurations says, for each run, which of the others it repeats, and what tells it from the rest.
func (a *analyzer) nameConfigurations(ctx context.Context, ids []string) (map[string]contracts.NamedConfiguration, error) {
	runs, err := a.sealedRuns(ctx, ids)
	if err != nil {
		return nil, err
	}
	return namedConfigurations(runs), nil
}

func namedConfigurations(runs []contracts.Run) map[string]contracts.NamedConfiguration {
	groups, named := configuration.Group(runs), map[string]contracts.NamedConfiguration{}
	for i, name := range configuration.Names(groups...) {
		whole := groups[i][max(0, slices.IndexFunc(groups[i], func(run contracts.Run) bool { return !configuration.IsPartial(run) }))]
		shown := contracts.NamedConfiguration{Key: configuration.Of(whole).Key, Name: cmp.Or(name.Detail(), configuration.Label(whole))}
		for _, run := range groups[i] {
			named[run.ID] = shown
		}
	}
	return named
}
