package analyzer

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/crossfit-bench/crossfit/contracts"
	"github.com/crossfit-bench/crossfit/services/internal/spec/catalog"
)

func (l lab) repeats(id string, limit int) []string {
	run, err := l.bus.Run(l.t.Context(), id)
	require.NoError(l.t, err)
	repeats, err := l.repeatsOf(l.t.Context(), []contracts.Run{run}, limit)
	require.NoError(l.t, err)
	return idsOf(repeats[id])
}

func TestRepeatsAreTheNewestFinishedRunsOfOneConfiguration(t *testing.T) {
	l := newLab(t)
	made := 0
	run := func(edits ...func(*contracts.Run)) string {
		made++
		return l.measured(catalog.AWS, 1, 2, 1, 1, append(edits, func(r *contracts.Run) { r.Created = time.Unix(int64(made), 0) })...)
	}
	first, second := run(), run()
	run(func(r *contracts.Run) { r.Definition.Request.Body = "other" })
	run(func(r *contracts.Run) { r.Outcome = contracts.Aborted })
	last := run()
	assert.Equal(t, []string{last, first}, l.repeats(second, 5))
	assert.Equal(t, []string{second}, l.repeats(last, 1))

	earlier := l.newRun("app", catalog.AWS)
	earlier.Step, earlier.Created = contracts.Done, time.Unix(0, 0)
	require.NoError(t, l.bus.SaveRun(t.Context(), earlier))
	require.NoError(t, l.store.SaveRuns(t.Context(), []contracts.Run{*earlier}))
	assert.Equal(t, []string{second, first, earlier.ID}, l.repeats(last, 5), "a run that was analyzed before there was an index")

	deployed := func() string { return run(func(r *contracts.Run) { r.Definition.Target.URL = "http://localhost" }) }
	for range 4 {
		deployed()
	}
	assert.Empty(t, l.repeats(deployed(), 9), "each may have met another build")
	assert.Len(t, l.repeats(deployed(), 9), 5)
}

func BenchmarkRepeatsAmong20000Runs(b *testing.B) {
	l := newLab(b)
	runs := make([]contracts.Run, 20_000)
	for i := range runs {
		runs[i] = contracts.Run{ID: fmt.Sprint("r", i), Kind: contracts.Serverless, Step: contracts.Done, Attempt: 1, Created: time.Unix(int64(i), 0)}
		runs[i].Definition.Name, runs[i].Definition.Target.MemoryMB = "app", i%1000
		if i%1000 == 0 {
			require.NoError(b, l.bus.SaveRun(b.Context(), &runs[i]))
		}
	}
	require.NoError(b, l.store.SaveRuns(b.Context(), runs))
	began := time.Now()
	require.NoError(b, l.completeIndex(b.Context()))
	indexing := time.Since(began)
	for b.Loop() {
		require.Len(b, l.repeats("r0", 10), 10)
	}
	b.ReportMetric(indexing.Seconds(), "s-to-index")
}
