package store

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"math"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/crossfit-bench/crossfit/contracts"
	"github.com/crossfit-bench/crossfit/services/internal/platform/lists"
)

// SaveRuns stores copies of runs. Of several copies of one run, the highest revision counts.
func (s *Store) SaveRuns(ctx context.Context, runs []contracts.Run) error {
	const statement = "INSERT INTO runs (run, revision, benchmark, provider, kind, state, released, created, attempt, reason, record)"
	return s.insert(ctx, statement, func(batch driver.Batch) error {
		for _, run := range runs {
			record, err := json.Marshal(run)
			if err != nil {
				return err
			}
			l := run.Listing()
			if err := batch.Append(l.Run, run.Revision, l.Benchmark, l.Provider, string(l.Kind), string(l.State),
				l.Released, l.Created, uint32(run.Attempt), l.Reason, string(record)); err != nil {
				return err
			}
		}
		return nil
	})
}

// matchingRuns holds only the conditions in force, since each takes time to plan.
func matchingRuns(filter contracts.RunFilter) (string, params) {
	source, p := " FROM runs FINAL WHERE true", params{}
	where := func(inForce bool, condition string, values params) {
		if inForce {
			source += " AND " + condition
			maps.Copy(p, values)
		}
	}
	where(filter.Benchmark != "", "benchmark = {benchmark:String}", params{"benchmark": filter.Benchmark})
	where(filter.Provider != "", "provider = {provider:String}", params{"provider": filter.Provider})
	where(filter.State != "", "state = {state:String}", params{"state": string(filter.State)})
	where(filter.Unreleased, "NOT released", nil)
	where(!filter.Since.IsZero(), "toUnixTimestamp64Micro(created) >= {since:Int64}", params{"since": filter.Since.UnixMicro()})
	where(!filter.Until.IsZero(), "toUnixTimestamp64Micro(created) < {until:Int64}", params{"until": filter.Until.UnixMicro()})
	keys := slices.Collect(maps.Keys(filter.Labels))
	where(len(keys) > 0, `arrayAll((key, value) -> labels[key] = value OR key = 'commit' AND length(value) >= 7 AND startsWith(labels[key], value),
		{keys:Array(String)}, {values:Array(String)})`, params{"keys": keys, "values": lists.Map(keys, func(key string) string { return filter.Labels[key] })})
	return source, p
}

// ListRuns returns the matching runs in brief.
func (s *Store) ListRuns(ctx context.Context, filter contracts.RunFilter) ([]contracts.Listing, error) {
	// The driver scans a map by reflection, even an empty one.
	const columns = "SELECT run, benchmark, provider, kind, state, released, created, reason, if(empty(labels), '', toJSONString(labels))"
	source, p := matchingRuns(filter)
	p["limit"], p["offset"] = cmp.Or(filter.Limit, math.MaxInt32), filter.Offset
	listings := []contracts.Listing{}
	err := s.query(ctx, columns+source+" ORDER BY created DESC, run LIMIT {limit:UInt64} OFFSET {offset:UInt64}", p, func(row driver.Rows) error {
		var l contracts.Listing
		err := row.Scan(&l.Run, &l.Benchmark, &l.Provider, (*string)(&l.Kind), (*string)(&l.State), &l.Released, &l.Created, &l.Reason, asJSON((*map[string]string)(&l.Labels)))
		l.Labels = l.Labels.Stated()
		listings = append(listings, l)
		return err
	})
	return listings, err
}

// CountRuns counts the matching runs, whatever the limit and the offset.
func (s *Store) CountRuns(ctx context.Context, filter contracts.RunFilter) (count int, err error) {
	source, p := matchingRuns(filter)
	err = s.readRow(ctx, "SELECT count()"+source, p, asInt(&count))
	return count, err
}

// PossiblyUnreleased lists the unreleased runs, newest first, and the few of which such an earlier copy is still stored.
// Leaving those out would take four times as long.
func (s *Store) PossiblyUnreleased(ctx context.Context) ([]string, error) {
	return column[string](ctx, s, "SELECT DISTINCT run FROM runs WHERE NOT released ORDER BY created DESC, run", nil)
}
