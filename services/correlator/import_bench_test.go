package correlator

import (
	"bytes"
	"os"
	"runtime/pprof"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
	"github.com/stretchr/testify/require"

	"github.com/crossfit-bench/crossfit/contracts"
	"github.com/crossfit-bench/crossfit/services/internal/platform/bus/bustest"
	"github.com/crossfit-bench/crossfit/services/internal/platform/store/storetest"
	"github.com/crossfit-bench/crossfit/services/internal/trace/traceread/tracetest"
)

// BenchmarkImportStep is the work of which make pgo takes its profile.
func BenchmarkImportStep(b *testing.B) {
	const traces = 5000
	var xray strings.Builder
	for number := range 4 * traces {
		xray.WriteString(tracetest.NewRequest(number).Line() + "\n")
	}
	files := []string{xray.String()}
	for _, form := range []tracetest.Form{tracetest.OTLP, tracetest.Jaeger, tracetest.Zipkin, tracetest.Insights} {
		files = append(files, form.File(traces))
	}
	importer := startImporter(b, storetest.New(b))
	if path := os.Getenv("CROSSFIT_TEST_PROFILE"); path != "" {
		defer startProfile(b, path)()
	}
	for b.Loop() {
		for _, file := range files {
			require.Empty(b, bustest.Step(b, importer, upload(b, importer, file), contracts.Collect).Error)
		}
	}
}

// startProfile leaves out the addresses and mapped files, which are those of one machine.
func startProfile(b *testing.B, path string) (save func()) {
	var recorded bytes.Buffer
	require.NoError(b, pprof.StartCPUProfile(&recorded))
	return func() {
		pprof.StopCPUProfile()
		p, err := profile.Parse(&recorded)
		require.NoError(b, err)
		p.Mapping = nil
		for _, location := range p.Location {
			location.Mapping, location.Address = nil, 0
		}
		recorded.Reset()
		require.NoError(b, p.Compact().Write(&recorded))
		require.NoError(b, os.WriteFile(path, recorded.Bytes(), 0o600))
	}
}
