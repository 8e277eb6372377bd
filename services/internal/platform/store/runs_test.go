package store_test

import (
	"testing"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/stretchr/testify/require"

	"github.com/crossfit-bench/crossfit/contracts"
	"github.com/crossfit-bench/crossfit/services/internal/platform/store"
	"github.com/crossfit-bench/crossfit/services/internal/platform/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

func TestRunsAreListedAtTheirNewestRevision(t *testing.T) {
	s, ctx := storetest.New(t), t.Context()
	const oddName = `it's \ {x:String}` + "\t"
	day := time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC)
	old := contracts.Run{ID: "old", Provider: "aws", Created: day.Add(-time.Microsecond), Step: contracts.Done, Released: true, Revision: 2}
	stale := old
	stale.Step, stale.Released, stale.Revision = contracts.Execute, false, 1
	live := contracts.Run{ID: "live", Provider: "azure", Created: day, Step: contracts.Execute, Started: true, Revision: 3}
	live.Definition.Name, live.Origin.Labels = oddName, contracts.Labels{"commit": "3fa2c1d0", "note": oddName}
	require.NoError(t, s.SaveRuns(ctx, []contracts.Run{old, live}))
	require.NoError(t, s.SaveRuns(ctx, []contracts.Run{stale}))

	expect := func(filter contracts.RunFilter, runs ...contracts.Run) {
		t.Helper()
		want := []contracts.Listing{}
		for _, run := range runs {
			want = append(want, run.Listing())
		}
		got, err := s.ListRuns(ctx, filter)
		require.NoError(t, err)
		require.Equal(t, want, got)
		count, err := s.CountRuns(ctx, filter)
		require.NoError(t, err)
		require.Equal(t, len(want)+filter.Offset, count)
	}
	expect(contracts.RunFilter{}, live, old)
	expect(contracts.RunFilter{Benchmark: oddName}, live)
	expect(contracts.RunFilter{Labels: contracts.Labels{"commit": "3fa2c1d", "note": oddName}}, live)
	expect(contracts.RunFilter{Labels: contracts.Labels{"commit": "3fa2c1d", "note": "other"}})
	expect(contracts.RunFilter{Labels: contracts.Labels{"commit": "3"}})
	expect(contracts.RunFilter{Labels: contracts.Labels{"note": ""}}, old)
	expect(contracts.RunFilter{Provider: "aws"}, old)
	expect(contracts.RunFilter{State: "RUNNING"}, live)
	expect(contracts.RunFilter{Unreleased: true}, live)
	expect(contracts.RunFilter{Since: day}, live)
	expect(contracts.RunFilter{Until: day}, old)
	expect(contracts.RunFilter{Limit: 1, Offset: 1}, old)

	unreleased, err := s.PossiblyUnreleased(ctx)
	require.NoError(t, err)
	require.Contains(t, [][]string{{"live"}, {"live", "old"}}, unreleased, "a merge may have removed the stale copy")

	require.NoError(t, s.DeleteRun(ctx, "old"))
	expect(contracts.RunFilter{}, live)
}

func TestADatabaseFromANewerProgramIsRefused(t *testing.T) {
	e, database := storetest.Engine(t)
	s, err := store.Open(t.Context(), e.ClientOptions(database), false)
	require.NoError(t, err)
	require.NoError(t, s.Close())
	conn, err := clickhouse.Open(e.ClientOptions(database))
	require.NoError(t, err)
	require.NoError(t, conn.Exec(t.Context(), "INSERT INTO migrations SELECT '999_future.sql'"))
	require.NoError(t, conn.Close())

	_, err = store.Open(t.Context(), e.ClientOptions(database), false)
	require.ErrorContains(t, err, "written by a newer CrossFit")
	_, err = store.OpenEarly(t.Context(), e.ClientOptions(database), false)
	require.ErrorContains(t, err, "written by a newer CrossFit")
}

func TestAStoreThatOpensEarlyMakesItsTablesBeforeAnyStatement(t *testing.T) {
	var outage storetest.Outage
	outage.Left.Store(1 << 20)
	s, err := store.OpenEarly(t.Context(), outage.Through(t), false)
	require.NoError(t, err)
	defer func() { _ = s.Close() }()
	_, err = s.TraceProgress(t.Context(), "run")
	require.True(t, contracts.HasCode(err, contracts.Unavailable), "the migrations cannot be recorded: %v", err)

	outage.Left.Store(0)
	require.NoError(t, s.SaveRequests(t.Context(), "run", []contracts.Request{{TraceID: "a", Route: "cart"}}))
	routes, err := s.Routes(t.Context(), "run")
	require.NoError(t, err)
	require.Equal(t, []string{"cart"}, routes)
}
