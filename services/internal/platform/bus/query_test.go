package bus_test

import (
	"context"
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/crossfit-bench/crossfit/contracts"
	"github.com/crossfit-bench/crossfit/services/internal/platform/bus"
	"github.com/crossfit-bench/crossfit/services/internal/platform/bus/bustest"
	"github.com/crossfit-bench/crossfit/services/internal/present/report"
)

// The bus has a faster JSON library than the standard one, and every figure that users see passes through it.
func TestQuestionsAndAnswersArriveAsTheStandardLibraryWouldReadThem(t *testing.T) {
	b := bustest.New(t)
	checkQuery(t, b, contracts.Summarize)
	checkQuery(t, b, contracts.Compare)
	checkQuery(t, b, contracts.Rank)
	checkQuery(t, b, contracts.EstimateCost)
	checkQuery(t, b, contracts.EstimatePlan)
	checkQuery(t, b, contracts.TallyRun)
	checkQuery(t, b, contracts.JudgeRounds)
	checkQuery(t, b, contracts.Recommend)
	checkQuery(t, b, contracts.PriceExperiment)
	checkQuery(t, b, contracts.NameConfigurations)
	checkQuery(t, b, contracts.DescribeHistory)
	checkQuery(t, b, contracts.DescribeExperiment)
	checkQuery(t, b, contracts.RestoreBundle)
	checkQuery(t, b, contracts.FindSlowest)
	checkQuery(t, b, contracts.DrawWaterfall)
	checkQuery(t, b, contracts.FindVariability)
	checkQuery(t, b, contracts.FindDrift)
	checkQuery(t, b, contracts.Correlate)
	checkQuery(t, b, contracts.ListSpans)
	checkQuery(t, b, contracts.FindOTLPEndpoint)
	checkQuery(t, b, contracts.CleanUp)
	checkQuery(t, b, contracts.AdmitKey)
	checkQuery(t, b, contracts.CheckWith(contracts.Deployer))
	checkQuery(t, b, contracts.RefreshMetrics)
	checkQuery(t, b, contracts.ListServerErrors)
	checkQuery(t, b, contracts.Query[contracts.ExportRequest, struct{}](contracts.Export)) // its answer is a file
	checkQuery(t, b, report.Layout)
}

func checkQuery[Q, A any](t *testing.T, b *bus.Bus, query contracts.Query[Q, A]) {
	t.Run(string(query), func(t *testing.T) {
		questions, answers := make(chan Q, 1), make(chan A, 1)
		bus.Answer(bustest.Group(t, b, "test"), query, func(_ context.Context, question Q) (A, error) {
			questions <- question
			return <-answers, nil
		})
		r := rand.New(rand.NewPCG(1, 0))
		for range 100 {
			question, answer := arbitrary[Q](r), arbitrary[A](r)
			answers <- answer
			got, err := bus.Ask(t.Context(), b, query, question)
			require.NoError(t, err)
			require.Equal(t, throughStandardJSON(t, question), <-questions)
			require.Equal(t, throughStandardJSON(t, answer), got)
		}
	})
}

func throughStandardJSON[T any](t *testing.T, value T) (read T) {
	encoded, err := json.Marshal(value)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(encoded, &read))
	return read
}

func arbitrary[T any](r *rand.Rand) (value T) {
	fill(r, reflect.ValueOf(&value).Elem(), 12)
	return value
}

// fill leaves some values at zero, which is where encoders differ most. Its depth ends recursive types.
func fill(r *rand.Rand, v reflect.Value, depth int) {
	if depth == 0 || !v.CanSet() || r.IntN(5) == 0 {
		return
	}
	number := r.NormFloat64() * math.Pow10(r.IntN(60)-30)
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(0, r.Int64()).UTC()))
	case v.Type() == reflect.TypeFor[contracts.Duration]():
		v.SetInt(r.Int64() >> r.IntN(64))
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(int64(r.Uint64()) >> r.IntN(64))
	case v.CanUint():
		v.SetUint(r.Uint64() >> r.IntN(64))
	case v.CanFloat():
		v.SetFloat(number)
	case kind == reflect.Interface:
		v.Set(reflect.ValueOf([]any{number, "text"}[r.IntN(2)]))
	case kind == reflect.String:
		v.SetString([]string{"a", "GET /items/{id}", "<b>\"\\&\n\x00", "µs 東京 😀\u2028", "cut \xe6\x9d"}[r.IntN(5)])
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(r, v.Elem(), depth-1)
	case kind == reflect.Struct:
		for i := range v.NumField() {
			fill(r, v.Field(i), depth-1)
		}
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), r.IntN(3), 2))
		fallthrough
	case kind == reflect.Array:
		for i := range v.Len() {
			fill(r, v.Index(i), depth-1)
		}
	case kind == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range r.IntN(3) {
			key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			fill(r, key, 1)
			fill(r, value, depth-1)
			v.SetMapIndex(key, value)
		}
	}
}
