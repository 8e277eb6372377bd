package analyzer

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/crossfit-bench/crossfit/contracts"
	"github.com/crossfit-bench/crossfit/services/analyzer/stats"
	"github.com/crossfit-bench/crossfit/services/internal/platform/lists"
	"github.com/crossfit-bench/crossfit/services/internal/platform/observe"
	"github.com/crossfit-bench/crossfit/services/internal/platform/store"
	"github.com/crossfit-bench/crossfit/services/internal/spec/configuration"
)

// study is an experiment with what its runs measured. Its variants hold no secret.
type study struct {
	contracts.ExperimentStatus
	// runs and missing are by variant.
	runs    [][]contracts.Run
	missing []missingRuns
	fields  []field
}

// missingRuns counts a variant's runs that began and left no result.
type missingRuns struct {
	// spoiled are those of the failed that got as far as measuring. Had they finished, they might have been the worst.
	failed, spoiled int
	// lost were aborted, edited or deleted.
	lost int
}

// countedRounds leaves out the round that an experiment with a precision is still in, since its verdicts hold only at its looks.
func countedRounds(e contracts.ExperimentStatus) int {
	if open := slices.IndexFunc(e.Trials, func(trial contracts.Trial) bool { return !trial.Over }); open >= 0 && e.Precision != "" {
		return e.Trials[open].Repetition - 1
	}
	return e.Repetitions
}

// studyRuns reads the finished runs of some rounds, without those that have been deleted.
func (a *analyzer) studyRuns(ctx context.Context, e contracts.ExperimentStatus, rounds int) (study, error) {
	s := study{ExperimentStatus: e, runs: make([][]contracts.Run, len(e.Variants)), missing: make([]missingRuns, len(e.Variants))}
	for _, trial := range e.Trials {
		switch missing := &s.missing[trial.Variant]; {
		case trial.Repetition > rounds || !trial.Over || trial.State == contracts.NotStarted:
		case trial.Counts():
			run, err := a.sealedRuns(ctx, []string{trial.Run})
			if err == nil {
				s.runs[trial.Variant] = append(s.runs[trial.Variant], run...)
			} else if contracts.HasCode(err, contracts.NotFound) {
				missing.lost++
			} else {
				return s, err
			}
		case trial.State == contracts.Execute.Failure() || trial.State == contracts.Collect.Failure():
			missing.failed++
			missing.spoiled++
		case strings.HasPrefix(string(trial.State), string(contracts.Failed)):
			missing.failed++
		default:
			missing.lost++
		}
	}
	s.hideSecrets()
	return s, nil
}

// hideSecrets is needed since an answer goes into reports and pull requests.
func (s *study) hideSecrets() {
	planned := make([]contracts.PlannedVariant, len(s.Variants))
	for i, variant := range s.Variants {
		if planned[i].Values = variant; len(s.runs[i]) > 0 {
			planned[i].Definition = s.runs[i][0].Definition
		}
	}
	s.Variants = configuration.ShownVariants(planned, slices.Concat(s.runs...)...)
}

func (a *analyzer) readStudy(ctx context.Context, e contracts.ExperimentStatus) (study, error) {
	s, err := a.studyRuns(ctx, e, countedRounds(e))
	all := slices.Concat(s.runs...)
	if err != nil || len(all) == 0 {
		return s, err
	}
	var fields []field
	switch {
	case slices.ContainsFunc(all, func(run contracts.Run) bool { return run.Kind != all[0].Kind }):
		err = contracts.Errorf(contracts.Invalid, "some variants have metrics and others have requests, so they cannot be compared")
	case all[0].Kind == contracts.VM:
		fields, err = a.metricFields(ctx, s)
	default:
		fields, err = a.requestFields(ctx, s)
	}
	for _, f := range fields {
		s.fields = append(s.fields, byWorkload(f)...)
	}
	looks := looksOf(e.Rule())
	if e.Ended.IsZero() && countedRounds(e) < e.Rule().Fewest() {
		looks = 0
	}
	shareChances(s.fields, looks)
	return s, err
}

// readVariants reads something of each run. A variant that has only one gets the other stored runs of its configuration too.
func readVariants[T any](ctx context.Context, a *analyzer, s study, read runReader[T]) (own, repeats [][]T, err error) {
	const fewestSampled = 200
	sampled := max(2*sampleBudget/len(slices.Concat(s.runs...)), fewestSampled)
	others, err := a.repeatsOf(ctx, loneRuns(s.runs), mostRepeats)
	if err != nil {
		return nil, nil, err
	}
	own, repeats = make([][]T, len(s.runs)), make([][]T, len(s.runs))
	return own, repeats, inParallel(ctx, len(s.runs), func(ctx context.Context, variant int) (err error) {
		runs := s.runs[variant]
		if len(runs) != 1 {
			own[variant], err = readRuns(ctx, runs, nil, sampled, read)
			return err
		}
		repeats[variant], err = readRuns(ctx, runs, others[runs[0].ID], sampled, read)
		own[variant] = repeats[variant][:1]
		return err
	})
}

func preparedSeries[T any](runs []T, of func(T) stats.Series) []stats.Series {
	return lists.Map(seriesIn(runs, of), stats.Series.Prepared)
}

func (s study) contender(variant int) *contender {
	return &contender{variant: s.Variants[variant], runs: idsOf(s.runs[variant]), missing: s.missing[variant]}
}

// totals is what a study keeps of a run's requests, by route. The empty name stands for all.
type totals map[string]analyzedRun

func (a *analyzer) readTotals(ctx context.Context, run contracts.Run, sampled int) (_ totals, err error) {
	read := totals{}
	if read[""], err = a.readTotal(ctx, run, sampled); err != nil {
		return nil, err
	}
	for _, route := range read[""].Routes {
		if read[route.Name], err = a.onRoute(route.Name).readTotal(ctx, run, sampled); err != nil {
			return nil, err
		}
	}
	return read, nil
}

func (a *analyzer) readTotal(ctx context.Context, run contracts.Run, sampled int) (kept analyzedRun, err error) {
	analysis, err := a.analysisOf(ctx, run, sampled > 0)
	total := findOperation(analysis.Operations, contracts.AnyStart, contracts.TotalOperation)
	total.Sample = stats.Thin(total.Sample, sampled)
	kept.Requests, kept.Routes, kept.Operations = analysis.Requests, analysis.Routes, []store.Operation{total}
	return kept, err
}

func (a *analyzer) requestFields(ctx context.Context, s study) ([]field, error) {
	if err := refuseUnlikeTimes(slices.Concat(s.runs...)); err != nil {
		return nil, err
	}
	own, repeats, err := readVariants(ctx, a, s, a.readTotals)
	if err != nil {
		return nil, err
	}
	wholes := func(runs []totals) []analyzedRun {
		return lists.Map(runs, func(run totals) analyzedRun { return run[""] })
	}
	f := field{measure: timeQuantity(contracts.TotalOperation), ofRequests: true}
	f.routes, _ = sharedRoutes(wholes(slices.Concat(own...)))
	for variant := range s.Variants {
		c := s.contender(variant)
		c.requests, c.whole, c.byRoute = sumRequests(wholes(own[variant])), recordOf(own[variant], repeats[variant], ""), map[string]record{}
		for _, route := range f.routes {
			c.byRoute[route] = recordOf(own[variant], repeats[variant], route)
		}
		f.contenders = append(f.contenders, c)
	}
	return []field{f}, nil
}

func recordOf(own, repeats []totals, route string) record {
	total := func(run totals) stats.Series { return run[route].series(contracts.AnyStart, contracts.TotalOperation) }
	failures := func(run totals) stats.Series { return shareSeries(failedRequests(run[route])) }
	return record{values: preparedSeries(own, total), repeats: preparedSeries(repeats, total), failures: preparedSeries(own, failures)}
}

func (a *analyzer) metricFields(ctx context.Context, s study) (fields []field, err error) {
	own, repeats, err := readVariants(ctx, a, s, func(ctx context.Context, run contracts.Run, sampled int) (measuredMetrics, error) {
		return a.measuredMetrics(ctx, run, sampled)
	})
	if err != nil {
		return nil, err
	}
	for _, metric := range declaredMetrics(slices.Concat(s.runs...)) {
		if !observe.Measured(metric.Scale) {
			continue
		}
		f := field{measure: measureOf(metric), ratio: metric.Scale == contracts.Ratio}
		of := func(run measuredMetrics) stats.Series { return run[metricKey(metric)] }
		for variant := range s.Variants {
			c := s.contender(variant)
			c.whole = record{values: preparedSeries(own[variant], of), repeats: preparedSeries(repeats[variant], of)}
			f.contenders = append(f.contenders, c)
		}
		fields = append(fields, f)
	}
	return fields, nil
}

// byWorkload has variants compete only under one workload, since a lighter load is no merit. Where nothing else varies, they stay together.
func byWorkload(whole field) (fields []field) {
	for _, c := range whole.contenders {
		workload := maps.Clone(c.variant)
		maps.DeleteFunc(workload, func(key, _ string) bool { return !isWorkloadKey(key) })
		at := slices.IndexFunc(fields, func(f field) bool { return maps.Equal(f.workload, workload) })
		if at < 0 {
			at, fields = len(fields), append(fields, whole)
			fields[at].workload, fields[at].contenders = workload, nil
		}
		fields[at].contenders = append(fields[at].contenders, c)
	}
	if len(fields) == len(whole.contenders) {
		return []field{whole}
	}
	return fields
}

func isWorkloadKey(key string) bool { return configuration.Within(key, "workload") }
