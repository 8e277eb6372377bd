package analyzer

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/crossfit-bench/crossfit/contracts"
	"github.com/crossfit-bench/crossfit/services/analyzer/stats"
	"github.com/crossfit-bench/crossfit/services/internal/platform/lists"
)

func listedRuns(listings []contracts.Listing) []string {
	return lists.Map(listings, func(listing contracts.Listing) string { return listing.Run })
}

func (a *analyzer) history(ctx context.Context, listings []contracts.Listing) ([]contracts.HistoryEntry, error) {
	if err := a.renewAmong(ctx, listedRuns(listings), historyPatience); err != nil {
		return nil, err
	}
	entries, err := a.keyedEntries(ctx, listings)
	if err != nil {
		return nil, err
	}
	return entries, a.nameEntries(ctx, entries)
}

// keyedEntries have their measures and origins. Their configurations have the index's keys, but no names.
func (a *analyzer) keyedEntries(ctx context.Context, listings []contracts.Listing) ([]contracts.HistoryEntry, error) {
	ids := listedRuns(listings)
	var ofRequests, ofMachines []string
	for _, l := range listings {
		if l.Kind == contracts.VM {
			ofMachines = append(ofMachines, l.Run)
		} else {
			ofRequests = append(ofRequests, l.Run)
		}
	}
	var measures map[string][]contracts.Measure
	var keys map[string]string
	var origins map[string]contracts.Origin
	err := together(ctx, func(ctx context.Context) (err error) {
		measures, err = a.measuresOf(ctx, ofRequests, ofMachines, false)
		return err
	}, func(ctx context.Context) (err error) {
		if keys, err = a.indexedKeys(ctx, listings, ids); err != nil {
			return err
		}
		origins, err = a.store.Origins(ctx, ids)
		return err
	})
	return lists.Map(listings, func(l contracts.Listing) contracts.HistoryEntry {
		return contracts.HistoryEntry{
			Listing: l, Origin: origins[l.Run], Configuration: contracts.NamedConfiguration{Key: keys[l.Run]},
			Measures: append([]contracts.Measure{}, measures[l.Run]...),
		}
	}), err
}

func (a *analyzer) measuresOf(ctx context.Context, ofRequests, ofMachines []string, alike bool) (map[string][]contracts.Measure, error) {
	measures, err := a.store.Totals(ctx, ofRequests, alike)
	if err != nil {
		return nil, err
	}
	medians, err := a.store.MetricMedians(ctx, ofMachines)
	maps.Copy(measures, medians)
	return measures, err
}

// nameEntries names the configurations of many runs. One finished run stands for all that have its key in the index.
func (a *analyzer) nameEntries(ctx context.Context, entries []contracts.HistoryEntry) error {
	keyOf := func(entry contracts.HistoryEntry) string {
		if entry.State != contracts.Finished {
			return entry.Run
		}
		return cmp.Or(entry.Configuration.Key, entry.Run)
	}
	var examples []contracts.Run
	exampleOf := map[string]string{}
	for _, entry := range entries {
		if exampleOf[keyOf(entry)] != "" {
			continue
		}
		run, err := a.sealedRuns(ctx, []string{entry.Run})
		if contracts.HasCode(err, contracts.NotFound) { // it was deleted after it was listed
			continue
		}
		if err != nil {
			return err
		}
		examples, exampleOf[keyOf(entry)] = append(examples, run...), entry.Run
	}
	named := namedConfigurations(examples)
	for i, entry := range entries {
		entries[i].Configuration = named[exampleOf[keyOf(entry)]]
	}
	return nil
}

// indexedKeys first adds what the index lacks, which is far quicker than reading each such run by itself.
func (a *analyzer) indexedKeys(ctx context.Context, listings []contracts.Listing, ids []string) (map[string]string, error) {
	keys, err := a.store.ConfigurationKeys(ctx, ids)
	missing := slices.IndexFunc(listings, func(l contracts.Listing) bool { return l.State == contracts.Finished && keys[l.Run] == "" })
	if err != nil || missing < 0 {
		return keys, err
	}
	if err := a.completeIndex(ctx, listings[missing].Benchmark); err != nil {
		return nil, err
	}
	return a.store.ConfigurationKeys(ctx, ids)
}

func (a *analyzer) experimentResults(ctx context.Context, e contracts.ExperimentStatus) ([]contracts.VariantResult, error) {
	finished := make([][]string, len(e.Variants))
	for _, trial := range e.Trials {
		if trial.Counts() {
			finished[trial.Variant] = append(finished[trial.Variant], trial.Run)
		}
	}
	// A variant's value is made of all its runs, so this waits for them as a comparison does.
	if err := a.renewAmong(ctx, slices.Concat(finished...), contracts.AnalyzeLimit); err != nil {
		return nil, err
	}
	described, err := a.store.UngroupedMetrics(ctx, slices.Concat(finished...))
	if err != nil {
		return nil, err
	}
	metrics := map[string][]contracts.RunMetric{}
	for _, metric := range described {
		metrics[metric.Run] = append(metrics[metric.Run], metric)
	}
	ofRequests := slices.DeleteFunc(slices.Concat(finished...), func(run string) bool { return metrics[run] != nil })
	measures, err := a.measuresOf(ctx, ofRequests, slices.Collect(maps.Keys(metrics)), true)
	var results []contracts.VariantResult
	for i, variant := range e.Variants {
		empty := contracts.VariantResult{Variant: variant, Runs: []string{}, Planned: e.Repetitions}
		rows := append(variantResults(empty, finished[i], measures), typicalResults(empty, finished[i], metrics)...)
		if len(rows) == 0 {
			rows = append(rows, empty)
		}
		results = append(results, rows...)
	}
	slices.SortStableFunc(results, func(a, b contracts.VariantResult) int { return cmp.Compare(a.Measure, b.Measure) })
	return results, err
}

// variantResults treats each run as one sample, because the requests within a run are not independent of each other.
// A variant has the value that a comparison gives its side.
func variantResults(empty contracts.VariantResult, runs []string, measures map[string][]contracts.Measure) (results []contracts.VariantResult) {
	rows, medians := map[string]contracts.VariantResult{}, map[string][]float64{}
	for _, run := range runs {
		for _, m := range measures[run] {
			row := empty
			row.Measure, row.Unit, row.N, row.Runs = m.Name, m.Unit, rows[m.Name].N+m.N, append(rows[m.Name].Runs, run)
			rows[m.Name], medians[m.Name] = row, append(medians[m.Name], m.P50)
		}
	}
	for name, row := range rows {
		row.Median, row.Min, row.Max = new(stats.NewSeries(medians[name]).Mean), new(slices.Min(medians[name])), new(slices.Max(medians[name]))
		results = append(results, row)
	}
	return results
}
