package correlator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/s2"
	"golang.org/x/sync/errgroup"

	"github.com/crossfit-bench/crossfit/contracts"
	"github.com/crossfit-bench/crossfit/services/internal/platform/bus"
	"github.com/crossfit-bench/crossfit/services/internal/platform/clock"
	"github.com/crossfit-bench/crossfit/services/internal/platform/store"
	"github.com/crossfit-bench/crossfit/services/internal/spec/runfolder"
	"github.com/crossfit-bench/crossfit/services/internal/trace/tracemodel"
	"github.com/crossfit-bench/crossfit/services/internal/trace/traceread"
)

// ClickHouse syncs a part for each insert, so they are large.
const (
	importSpanBytes = 6 << 20
	importRows      = 4000
	importInserts   = 2
	// manyInserts leave enough garbage to be worth giving back.
	manyInserts = 32
	// mostNamedLines is how many broken lines the run's log names; its summary names the first few.
	mostNamedLines = 100
)

// importer reads the files of an imported run. Their traces are whole, so it applies the model as it reads.
// The files stay in the object store until the step has ended, so what they hold needs no queue of its own.
type importer struct {
	correlator
	job     *bus.Job
	records runfolder.Records

	inserts  *errgroup.Group
	ctx      context.Context
	model    *tracemodel.Model
	spans    *store.SpanBlock
	traces   []contracts.Trace
	reported time.Time

	seed                           maphash.Seed
	seen                           map[uint64]struct{}
	read, strays, broken, inserted int
	named                          []string
}

func (c correlator) importFiles(ctx context.Context, job *bus.Job) (contracts.Findings, error) {
	defer c.bus.Quiet.ForChore(ctx, "an import", job.RunLog)()
	if job.Resumed { // a folder of format 1 may hold batches of this import, which must not replace what is read now
		if err := c.bus.AwaitStored(job.Finishing(), job.Run.ID); err != nil {
			return contracts.Findings{}, err
		}
	}
	i := &importer{correlator: c, job: job, seed: maphash.MakeSeed(), seen: map[uint64]struct{}{}, reported: time.Now()}
	i.inserts, i.ctx = errgroup.WithContext(ctx)
	i.inserts.SetLimit(importInserts)
	reader := &traceread.Reader{OneModel: true, Use: i.add}
	defer reader.Close()
	var err error
	if name := job.Run.Definition.Model; name != "" {
		if reader.Model, err = c.loadModel(ctx, job.Run, name); err != nil {
			return contracts.Findings{}, err
		}
	}
	unread := i.readAll(reader)
	if err := cmp.Or(i.inserts.Wait(), unread); err != nil {
		return contracts.Findings{}, err
	}
	if i.inserted >= manyInserts {
		debug.FreeOSMemory() // an embedded engine analyzes next, and cannot use the memory that Go keeps
	}
	if i.model == nil {
		return contracts.Findings{}, contracts.Errorf(contracts.Invalid, "no trace can be read: %s", i.firstBroken())
	}
	// A request may have spans in more than one of the traces read.
	if len(i.seen) < i.read || reader.Unjoined > 0 || reader.Misjudged() {
		request := contracts.CorrelateRequest{Run: job.Run.ID, All: true, Model: i.model.Name}
		if _, err := c.correlate(job.Finishing(), request); err != nil {
			return contracts.Findings{}, err
		}
	}
	for _, problem := range i.named {
		job.Logf("%s", problem)
	}
	job.Logf("read %d traces with the model %s", i.read, i.model.Name)
	return contracts.Findings{
		Load:       i.records.Complete(job.Run.Load),
		Collection: contracts.Collection{Model: i.model.Name, ModelHash: i.model.Hash, Warnings: i.warnings(reader.Sampled)},
	}, nil
}

// readAll takes the client's records first, since they decide which traces count.
func (i *importer) readAll(reader *traceread.Reader) error {
	if err := i.eachFile(false, i.records.Read); err != nil {
		return err
	}
	for _, problem := range i.records.Broken {
		i.refuse(problem.String())
	}
	if err := i.eachFile(true, func(file traceread.File) error { return reader.Read(i.ctx, file) }); err != nil {
		return err
	}
	if err := reader.Finish(i.ctx); err != nil {
		return err
	}
	i.saveSpans()
	i.saveTraces()
	for requests := range slices.Chunk(i.records.Requests, importRows) {
		i.insert(func(ctx context.Context) error {
			return i.save(ctx, contracts.Batch{Run: i.job.Run.ID, Requests: requests})
		})
	}
	return nil
}

func (i *importer) eachFile(ofTraces bool, read func(traceread.File) error) error {
	for _, uploaded := range i.job.Run.Upload.Files {
		format := traceread.Format(uploaded.Format)
		if format.HoldsTraces() != ofTraces {
			continue
		}
		object, err := i.bus.OpenObject(i.ctx, uploaded.Object)
		if err != nil {
			return err
		}
		err = read(traceread.File{Name: uploaded.Name, Format: format, Reader: s2.NewReader(unavailableOnError{object})})
		if _ = object.Close(); err != nil {
			return err
		}
	}
	return nil
}

// unavailableOnError has an import tried again when the object store fails in the middle of a file.
type unavailableOnError struct{ io.Reader }

func (r unavailableOnError) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = contracts.Errorf(contracts.Unavailable, "reading the upload: %v", err)
	}
	return n, err
}

func (i *importer) add(trace *traceread.Explained) error {
	if trace.Problem != nil {
		i.refuse(contracts.Problem{File: trace.File, Line: trace.Line, Field: trace.ID, Message: trace.Problem.Error()}.String())
		return nil //nolint:nilerr // one broken trace never stops the rest
	}
	i.model, i.read = trace.Model, i.read+1
	i.seen[maphash.String(i.seed, trace.ID)] = struct{}{}
	if i.spans == nil {
		i.spans = store.NewSpanBlock(importSpanBytes)
	}
	if i.spans.Add(trace.Spans); i.spans.Size() >= importSpanBytes {
		i.saveSpans()
		i.progress()
	}
	result := trace.Result
	result.TraceID = strings.Clone(result.TraceID)
	if len(i.records.Requests) > 0 {
		request := i.records.Find(result.TraceID)
		if request == nil {
			i.strays++
			return nil
		}
		if request.TraceID, result.Client = result.TraceID, request.Duration; request.Outcome != contracts.Succeeded {
			return nil
		}
	}
	for at, function := range result.Initialized {
		result.Initialized[at] = strings.Clone(function)
	}
	if i.traces == nil {
		i.traces = make([]contracts.Trace, 0, importRows)
	}
	if i.traces = append(i.traces, result); len(i.traces) == importRows {
		i.saveTraces()
	}
	return nil
}

func (i *importer) progress() {
	if time.Since(i.reported) >= time.Second {
		i.job.Progressf("read %d traces", i.read)
		i.reported = time.Now()
	}
}

func (i *importer) saveSpans() {
	if block := i.spans; block != nil {
		count := float64(block.Len())
		i.insert(func(ctx context.Context) error {
			err := i.store.SaveSpanBlock(ctx, i.job.Run.ID, block)
			if err == nil {
				recordsStored.WithLabelValues("spans").Add(count)
			}
			return err
		})
	}
	i.spans = nil
}

func (i *importer) saveTraces() {
	if run, model, traces := &i.job.Run, i.model, i.traces; len(traces) > 0 {
		i.insert(func(ctx context.Context) error {
			return i.store.SaveTraces(ctx, run.ID, run.Attempt, model.Operations, traces)
		})
	}
	i.traces = nil
}

// insert writes in the background, and waits out an outage of the store. An abort does not cut a write off, which might then land after the step.
func (i *importer) insert(write func(context.Context) error) {
	i.inserted++
	i.inserts.Go(func() error {
		return clock.Retry(i.ctx, clock.Doubling(100*time.Millisecond, 2*time.Second), func() (again bool, err error) {
			err = bus.Guarded(func() error { return write(i.job.Finishing()) })
			if again = contracts.HasCode(err, contracts.Unavailable); again {
				i.job.Progressf("waiting to try again: %v", err)
			}
			return again, err
		})
	})
}

func (i *importer) refuse(problem string) {
	if i.broken++; len(i.named) < mostNamedLines {
		i.named = append(i.named, fmt.Sprintf("%.400s", problem))
	}
}

func (i *importer) firstBroken() string {
	const most = 3
	first := strings.Join(i.named[:min(len(i.named), most)], "; ")
	if i.broken > most {
		first += "; crossfit logs " + i.job.Run.ID + " names more"
	}
	return first
}

func (i *importer) warnings(sampled int) (warnings []string) {
	if i.broken > 0 {
		warnings = append(warnings, fmt.Sprintf("%d of the traces or lines cannot be read: %s", i.broken, i.firstBroken()))
	}
	if sampled > 0 {
		warnings = append(warnings, traceread.SampledWarning(sampled))
	}
	if i.strays > 0 {
		warnings = append(warnings, fmt.Sprintf("%d traces belong to no request in k6's output, and are left out.", i.strays))
	}
	if repeated := i.read - len(i.seen); repeated > 0 {
		warnings = append(warnings, fmt.Sprintf("%d traces repeat an id; each id counts once, with all of its spans.", repeated))
	}
	for _, skipped := range i.job.Run.Upload.Skipped {
		warnings = append(warnings, "Left out: "+skipped)
	}
	return warnings
}
