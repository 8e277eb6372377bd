package web

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/crossfit-bench/crossfit/contracts"
	"github.com/crossfit-bench/crossfit/dashboards"
	"github.com/crossfit-bench/crossfit/services/internal/platform/bus"
	"github.com/crossfit-bench/crossfit/services/internal/present"
	"github.com/crossfit-bench/crossfit/services/internal/present/figure"
)

type benchmarksView struct {
	Search          string
	Stored, Builtin []contracts.Benchmark
}

func (s *Site) benchmarks(v *visit) error {
	view := benchmarksView{Search: v.query("search")}
	all, err := s.o.Benchmarks.List(v.Context(), view.Search)
	if err != nil {
		return err
	}
	for _, benchmark := range all {
		if benchmark.Builtin {
			view.Builtin = append(view.Builtin, benchmark)
		} else {
			view.Stored = append(view.Stored, benchmark)
		}
	}
	return v.show("benchmarks", "Benchmarks", view)
}

type benchmarkView struct {
	contracts.BenchmarkDetail
	// Defined is false for a name that only runs have, such as those of an import.
	Defined  bool
	History  []contracts.HistoryEntry
	Measures []contracts.Measure
	Charts   []contracts.Figure
	Changes  []present.Section
	Pager    pager
	Grafana  string
	Held     []contracts.Run
	// Outage says why the history cannot be shown. The schedule can be switched off all the same.
	Outage string
	// Overrides are those that were last tried; Notes and Refusal say what came of that.
	Overrides string
	Notes     []string
	Refusal   string
}

// Costs reports whether a run may create resources that cost money.
func (b benchmarkView) Costs() bool {
	return slices.ContainsFunc(b.Providers, func(provider string) bool { return provider != contracts.Local && provider != contracts.SSH })
}

func (s *Site) benchmark(v *visit) error { return s.showBenchmark(v, benchmarkView{}) }

func (s *Site) showBenchmark(v *visit, view benchmarkView) (err error) {
	name := v.PathValue("name")
	view.BenchmarkDetail, err = s.o.Benchmarks.Get(v.Context(), name, 0)
	if err != nil && !contracts.HasCode(err, contracts.NotFound) {
		return err
	}
	view.Name, view.Defined = name, err == nil
	if view.Held, err = s.held(v.Context(), func(run contracts.Run) bool { return run.Definition.Name == name }); err != nil {
		return err
	}
	var drift contracts.Drift
	var searching errgroup.Group
	searching.Go(func() error {
		return bus.Guarded(func() (err error) {
			drift, err = s.o.Results.Drift(v.Context(), name)
			return err
		})
	})
	view.History, view.Pager, err = paged(v, func(limit, offset int) ([]contracts.HistoryEntry, error) {
		return s.o.Results.History(v.Context(), name, limit, offset)
	}, func() (int, error) { return s.o.Runs.Count(v.Context(), contracts.RunFilter{Benchmark: name}) })
	if err != nil && !view.Defined {
		return err
	} else if err != nil {
		view.Outage = err.Error()
	}
	if v.Method == http.MethodPost {
		v.address = benchmarkPath(name)
	}
	if len(view.History) > 0 {
		if err := searching.Wait(); err != nil {
			view.Outage = err.Error()
		}
		view.drawHistory(drift.Changes)
	}
	view.Grafana = s.grafana(dashboards.History, "benchmark", name)
	if view.Kind == contracts.VM {
		view.Grafana = s.grafana(dashboards.Machines, "benchmark", name)
	}
	return v.show("benchmark", name, view)
}

// drawHistory charts the runs of the page, and lists the changes of the whole history.
func (b *benchmarkView) drawHistory(changes []contracts.Change) {
	const caption = "Each dot is a finished run of the table below, and links to its accounting. A line marks the first run after a change."
	b.Measures = present.MeasuresOf(b.History)
	for _, measure := range b.Measures {
		b.Charts = append(b.Charts, figure.Draw("history", measure.Label(), caption, present.HistoryChart(b.History, measure, changes, pathOf)))
	}
	if len(changes) > 0 {
		b.Changes = present.PageOf(present.Block{Table: present.ChangeTable(changes)}).Sections
	}
}

// submission reads the form that starts or checks a benchmark.
func submission(v *visit) (contracts.Submission, error) {
	submission := contracts.Submission{Benchmark: v.PathValue("name")}
	for line := range strings.Lines(v.FormValue("overrides")) {
		if line = strings.TrimSpace(line); line != "" {
			submission.Set = append(submission.Set, line)
		}
	}
	var err error
	submission.Hold.Always, err = durationOf(v, "keep")
	return submission, err
}

func durationOf(v *visit, field string) (duration contracts.Duration, err error) {
	err = duration.UnmarshalText([]byte(cmp.Or(v.FormValue(field), "0s")))
	return duration, err
}

func (s *Site) start(v *visit) error {
	asked, err := submission(v)
	if err != nil {
		return err
	}
	// The form's key makes a double click start one run.
	id, err := s.o.Benchmarks.Begin(v.Context(), asked, v.FormValue("key"))
	if err != nil {
		return s.showBenchmark(v, benchmarkView{Overrides: v.FormValue("overrides"), Refusal: worded(err)})
	}
	return v.redirect(pathOf(id))
}

func (s *Site) check(v *visit) error {
	asked, err := submission(v)
	if err != nil {
		return err
	}
	view := benchmarkView{Overrides: v.FormValue("overrides")}
	if checked, err := s.o.Benchmarks.Check(v.Context(), asked); err != nil {
		view.Refusal = worded(err)
	} else {
		view.Notes = append(checked.Notes, "Nothing was created.")
	}
	return s.showBenchmark(v, view)
}

func (s *Site) clone(v *visit) error {
	clone, err := s.o.Benchmarks.Clone(v.Context(), v.PathValue("name"), strings.TrimSpace(v.FormValue("name")))
	if err != nil {
		return err
	}
	return v.redirect(benchmarkPath(clone.Name, "edit"))
}

func (s *Site) switchSchedule(v *visit) error {
	benchmark, err := s.o.Benchmarks.SwitchSchedule(v.Context(), v.PathValue("name"), v.FormValue("state") == string(contracts.ScheduleOn))
	if err != nil {
		return err
	}
	return v.redirect(benchmarkPath(benchmark.Name))
}

func (s *Site) deleteBenchmark(v *visit) error {
	return v.deleted("/benchmarks", s.o.Benchmarks.Delete(v.Context(), v.PathValue("name")))
}
