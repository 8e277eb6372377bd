package store

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/crossfit-bench/crossfit/contracts"
)

// OnRoute reads the store as if each run had only the requests of one route.
func (s *Store) OnRoute(route string) *Store {
	narrowed := *s
	narrowed.route = route
	return &narrowed
}

// narrow has ClickHouse filter the tables of requests and traces wherever a query about a run reads them, in views too.
// So each statistic is defined once, for a run and for a route.
func (s *Store) narrow(statement string, p params) string {
	run, ofRun := p["run"].(string)
	if s.route == "" || !ofRun {
		return statement
	}
	// A setting takes no parameters. Hex needs no quoting, however deep it is nested.
	onRoute := fmt.Sprintf(`route = unhex(\'%x\')`, s.route)
	if s.route == contracts.UnnamedRoute {
		onRoute = "(empty(route) OR " + onRoute + ")"
	}
	return statement + fmt.Sprintf(` SETTINGS additional_table_filters = {'requests': '%s',
		'traces': 'trace_id IN (SELECT trace_id FROM requests WHERE run = unhex(\'%x\') AND %[1]s)'}`, onRoute, run)
}

// Routes lists a run's routes, the most frequent first. There are none if no request has a name.
func (s *Store) Routes(ctx context.Context, run string) ([]string, error) {
	const most = "10000"
	routes, err := column[string](ctx, s, `
		SELECT if(empty(route), {unnamed:String}, toString(route)) AS name FROM requests FINAL WHERE run = {run:String}
		GROUP BY name ORDER BY count() DESC, name LIMIT `+most, params{"run": run, "unnamed": contracts.UnnamedRoute})
	if slices.Equal(routes, []string{contracts.UnnamedRoute}) {
		return nil, err
	}
	return routes, err
}

// routeDetails is a route's analysis as JSON, without its samples.
type routeDetails struct {
	Analysis
	Listed []Operation
}

func (s *Store) saveRouteAnalyses(ctx context.Context, run string, attempt int, version uint64, byRoute map[string]Analysis) error {
	if len(byRoute) == 0 {
		return nil
	}
	return s.insert(ctx, "INSERT INTO route_analyses (run, route, version, attempt, details, samples)", func(batch driver.Batch) error {
		for route, a := range byRoute {
			stored, samples := routeDetails{a, slices.Clone(a.Operations)}, [][]float64{}
			for i := range stored.Listed {
				samples, stored.Listed[i].Sample = append(samples, stored.Listed[i].Sample), nil
			}
			details, err := json.Marshal(stored)
			if err != nil {
				return err
			}
			if err := batch.Append(run, route, version, uint32(attempt), string(details), append(samples, a.Profile.Samples...)); err != nil {
				return err
			}
		}
		return nil
	})
}

// RouteAnalysis is Analysis for one of the routes that a run's analysis lists.
func (s *Store) RouteAnalysis(ctx context.Context, run string, attempt int, route string, withSamples bool) (a Analysis, found bool, err error) {
	const statement = `SELECT true, details, if({sampled:Bool}, samples, []) FROM route_analyses FINAL
		WHERE run = {run:String} AND route = unhex({route:String}) AND attempt = {attempt:UInt32}`
	p := params{"run": run, "attempt": attempt, "route": hex.EncodeToString([]byte(route)), "sampled": withSamples}
	var stored routeDetails
	var samples [][]float64
	if err := s.readRow(ctx, statement, p, &found, asJSON(&stored), &samples); err != nil || !found {
		return a, false, err
	}
	a = stored.Analysis
	if a.Operations = stored.Listed; withSamples {
		a.shareOut(samples)
	}
	return a, true, nil
}
