package correlator

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/crossfit-bench/crossfit/contracts"
	"github.com/crossfit-bench/crossfit/services/internal/platform/bus"
	"github.com/crossfit-bench/crossfit/services/internal/platform/bus/bustest"
	"github.com/crossfit-bench/crossfit/services/internal/platform/store"
	"github.com/crossfit-bench/crossfit/services/internal/platform/store/storetest"
	"github.com/crossfit-bench/crossfit/services/internal/trace/traceread"
	"github.com/crossfit-bench/crossfit/services/internal/trace/traceread/tracetest"
)

func startImporter(t testing.TB, s *store.Store) *bus.Bus {
	b := bustest.New(t)
	bus.Work(bustest.Group(t, b, contracts.Correlator), contracts.ReadUpload, correlator{bus: b, store: s}.importFiles)
	return b
}

func upload(t testing.TB, b *bus.Bus, content string) *contracts.Run {
	plain, err := traceread.Open("traces.json", strings.NewReader(content))
	require.NoError(t, err)
	var packed bytes.Buffer
	require.NoError(t, traceread.Pack(t.Context(), plain, &packed))
	run := bustest.NewRun(t, b, contracts.Definition{}, contracts.Files{})
	require.NoError(t, b.PutObject(t.Context(), run.ID, bytes.NewReader(packed.Bytes())))
	file, err := traceread.Open(plain.Name, &packed)
	require.NoError(t, err)
	run.Kind, run.Upload.Files = contracts.Import, []contracts.UploadedFile{{Name: file.Name, Format: string(file.Format), Object: run.ID}}
	return run
}

func TestAnImportWaitsOutAnOutageOfTheStore(t *testing.T) {
	const traces = 50
	var outage storetest.Outage
	s, err := store.Open(t.Context(), outage.Through(t), false)
	require.NoError(t, err)
	defer func() { _ = s.Close() }()
	b := startImporter(t, s)
	run := upload(t, b, tracetest.OTLP.File(traces))

	outage.Left.Store(4)
	report := bustest.Step(t, b, run, contracts.Collect)

	require.Empty(t, report.Error)
	require.Negative(t, outage.Left.Load())
	progress, err := s.TraceProgress(t.Context(), run.ID)
	require.NoError(t, err)
	spans := 0
	require.NoError(t, s.EachSpan(t.Context(), run.ID, func(*contracts.Span) error { spans++; return nil }))
	require.Equal(t, []int{traces, traces * len(tracetest.Shop(0))}, []int{int(progress.Complete), spans})
}
