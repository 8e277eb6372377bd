package web

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crossfit-bench/crossfit/contracts"
	"github.com/crossfit-bench/crossfit/services/internal/present"
)

type experimentsView struct {
	Experiments []contracts.ExperimentStatus
	Pager       pager
}

func (s *Site) experiments(v *visit) (err error) {
	var view experimentsView
	var total int
	view.Experiments, view.Pager, err = paged(v, func(limit, offset int) (page []contracts.ExperimentStatus, err error) {
		page, total, err = s.o.Experiments.Page(v.Context(), v.query("benchmark"), limit, offset)
		return page, err
	}, func() (int, error) { return total, nil })
	if err != nil {
		return err
	}
	return v.show("experiments", "Experiments", view)
}

type experimentView struct {
	*contracts.ExperimentStatus
	Results []contracts.VariantResult
	Held    []contracts.Run
	// Answer is the recommendation, and Refusal says why there is none.
	Answer  []present.Section
	Refusal string
	// Limit is what the user asked the p95 to stay under. TakesLimit says that the variants have requests.
	Limit      string
	TakesLimit bool
	// Outage says why the results cannot be shown. The experiment can be aborted all the same.
	Outage string
}

// HasResults reports whether any run has finished.
func (e experimentView) HasResults() bool {
	return slices.ContainsFunc(e.Trials, func(trial contracts.Trial) bool { return trial.Counts() })
}

// Place writes a trial's place in the order, counted from one.
func (experimentView) Place(index int) string { return fmt.Sprint(index + 1) }

func (s *Site) experiment(v *visit) error {
	e, err := s.o.Experiments.Get(v.Context(), v.PathValue("id"))
	if err != nil {
		return err
	}
	view := experimentView{ExperimentStatus: &e}
	if view.Held, err = s.held(v.Context(), func(run contracts.Run) bool { return run.Origin.Experiment == e.ID }); err != nil {
		return err
	}
	if view.Results, err = s.o.Results.ExperimentResults(v.Context(), e.ID); err != nil {
		view.Results, view.Outage = nil, err.Error()
	} else {
		s.fillAnswer(v, &view)
	}
	return v.show("experiment", "Experiment "+e.ID, view)
}

func (s *Site) fillAnswer(v *visit, view *experimentView) {
	view.Limit = strings.TrimSpace(v.query("p95_under"))
	if len(view.Variants) == 1 && view.P95Under == 0 && view.Limit == "" {
		return
	}
	answers, err := s.o.Results.Recommend(v.Context(), view.ID, view.Limit)
	if err != nil {
		view.Refusal = worded(err)
	}
	view.Answer = []present.Section{{Heading: "Recommendation", Blocks: present.Recommended(answers)}}
	view.TakesLimit = view.Limit != "" || len(answers) > 0 && answers[0].Variants[0].Failed != nil
}

// Ending is left to the recommendation, if there is one.
func (e experimentView) Ending() string {
	if len(e.Answer) > 0 && len(e.Answer[0].Blocks) > 0 || e.Stopped == "" && e.Reason == "" {
		return ""
	}
	return present.ExperimentEnding(*e.ExperimentStatus)
}

// Spending is empty without a budget.
func (e experimentView) Spending() string { return present.BudgetSentence(*e.ExperimentStatus) }

func (s *Site) abortExperiment(v *visit) error {
	e, err := s.o.Experiments.Abort(v.Context(), v.PathValue("id"))
	if err != nil {
		return err
	}
	return v.redirect(pathOf(e.ID))
}

func (s *Site) deleteExperiment(v *visit) error {
	return v.deleted("/experiments", s.o.Experiments.Delete(v.Context(), v.PathValue("id")))
}
