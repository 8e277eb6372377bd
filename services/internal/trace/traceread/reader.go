package traceread

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"sync/atomic"

	"github.com/crossfit-bench/crossfit/contracts"
	"github.com/crossfit-bench/crossfit/services/internal/platform/spanwire"
	"github.com/crossfit-bench/crossfit/services/internal/trace/tracemodel"
)

// windowBytes is how much of the input is held back, to choose a model by, to see links to earlier traces, and to learn what a whole trace has.
const windowBytes = 8 * chunkBytes

var idSeed = maphash.MakeSeed()

// Explained is a trace with what the model makes of it. Its memory is reused once the call that got it returns.
type Explained struct {
	Trace
	// File is empty for a trace that was gathered from all files.
	File string
	// Model is nil for broken records that come before the first trace.
	Model  *tracemodel.Model
	Result contracts.Trace
}

// Reader explains the traces in some files. Those that are whole come in their files' order; those whose
// spans may lie anywhere come last, in the order in which they first appear.
type Reader struct {
	// Model is chosen from the first traces if it is nil: of each file, or with OneModel of all.
	Model    *tracemodel.Model
	OneModel bool
	Expect   []string
	Use      func(*Explained) error

	// Sampled counts the rows of Application Insights that stand for several.
	Sampled int
	// Unjoined counts the traces that were explained by themselves before a link to them came to light.
	Unjoined int

	current Explained
	chosen  atomic.Pointer[tracemodel.Model]
	halves  tracemodel.Halves
	window  []*chunk
	held    int
	spill   spill
	links   tracemodel.Links
	joiner  *insightsJoiner
	// linkingRows wait until it is known which request each operation belongs to.
	linkingRows []contracts.Span
	// alone holds a hash of the id of each whole trace that has been explained.
	alone []uint64
	used  int
}

// Read explains a file's whole traces, and keeps the rest for Finish.
func (r *Reader) Read(ctx context.Context, file File) error {
	format := file.Format.entry()
	if format == nil {
		return contracts.Errorf(contracts.Invalid, "%s holds k6's records of requests, and no traces", file.Name)
	}
	if r.joiner == nil {
		r.joiner, r.spill.places = newInsightsJoiner(), map[string]int32{}
	}
	var readable bool
	var firstBroken string
	use := func(k *chunk) error {
		readable = readable || len(k.loose) > 0 || slices.ContainsFunc(k.traces, func(t Trace) bool { return t.Problem == nil })
		if !readable && firstBroken == "" && len(k.traces) > 0 {
			firstBroken = k.traces[0].reason()
		}
		if err := r.keepLoose(k); err != nil {
			return err
		}
		return r.admit(k)
	}
	var err error
	if format.read != nil {
		err = format.read(ctx, &file, func(k *chunk) error { k.groupLoose(); return use(k) })
	} else {
		err = eachChunk(ctx, &file, r.prepare, use)
	}
	switch {
	case err != nil:
		return err
	case firstBroken != "" && !readable:
		return contracts.Errorf(contracts.Invalid, "%s looks like %s, but no trace can be read: %s", file.Name, format.title, firstBroken)
	case !readable:
		return contracts.Errorf(contracts.Invalid, "%s looks like %s, but holds no traces", file.Name, format.title)
	}
	return r.drain(0)
}

// survey is what is worked out about a chunk's spans while they are still in the processor's cache.
type survey struct {
	linking []*contracts.Span
	// queued says of each trace whether it sent a message that another trace may pick up.
	queued []bool
	// results are there if the model had been chosen by then.
	results []contracts.Trace
	calls   []tracemodel.Calls
	studied bool
	// groups are the loose spans of each trace, encoded.
	groups []group
}

func (s *survey) reset() {
	s.linking, s.queued, s.results, s.groups = s.linking[:0], s.queued[:0], s.results[:0], s.groups[:0]
	s.calls, s.studied = s.calls[:0], false
}

func (r *Reader) prepare(k *chunk) {
	k.groupLoose()
	for _, trace := range k.traces {
		queued := false
		for i := range trace.Spans {
			span := &trace.Spans[i]
			if queued = queued || carriesMessages(span); tracemodel.HasLinks(span) {
				k.linking = append(k.linking, span)
			}
		}
		k.queued = append(k.queued, queued)
	}
	r.evaluate(k)
}

func carriesMessages(span *contracts.Span) bool {
	switch span.Origin {
	case "AWS::SQS::Queue", "AWS::SQS", "AWS::SNS", "AWS::SNS::Topic", "AWS::Events", "AWS::Kinesis":
		return true
	}
	return false
}

// model is nil until one is chosen.
func (r *Reader) model() *tracemodel.Model { return cmp.Or(r.Model, r.chosen.Load()) }

func (r *Reader) evaluate(k *chunk) {
	if model := r.model(); model != nil && len(k.traces) > 0 {
		evaluator := model.Evaluator(r.Expect)
		defer evaluator.Release()
		for _, trace := range k.traces {
			k.results = append(k.results, evaluator.Evaluate(trace.ID, trace.Spans))
			k.calls = append(k.calls, evaluator.Calls())
		}
	}
}

// admit chooses a model as soon as one fits, so that the workers can explain the chunks that follow.
func (r *Reader) admit(k *chunk) error {
	for i := 0; i < len(k.traces) && r.model() == nil; i++ {
		r.chosen.Store(tracemodel.Fitting(k.traces[i].Spans))
	}
	r.window, r.held = append(r.window, k), r.held+max(len(k.buffer), chunkBytes/2)
	return r.drain(windowBytes)
}

// drain passes on the oldest chunks, until no more than that many bytes are held.
func (r *Reader) drain(keep int) error {
	for r.held > keep {
		k := r.window[0]
		for at := range k.traces {
			if err := r.pass(k, at); err != nil {
				return err
			}
		}
		r.window, r.held = slices.Delete(r.window, 0, 1), r.held-max(len(k.buffer), chunkBytes/2)
		k.release()
	}
	if keep == 0 && !r.OneModel {
		r.chosen.Store(nil)
	}
	return nil
}

func (r *Reader) pass(k *chunk, at int) error {
	file, trace := k.file, k.traces[at]
	if r.isPart(k, at) {
		k.packed = spanwire.Append(k.packed[:0], trace.Spans...)
		return r.spill.add(trace.ID, k.packed)
	}
	e := &r.current
	if e.Trace, e.File = trace, ""; file != nil {
		e.File, r.alone = file.Name, append(r.alone, maphash.String(idSeed, trace.ID))
	}
	if trace.Problem != nil {
		e.Result = contracts.Trace{TraceID: trace.ID, Reason: trace.reason(), Start: contracts.UnknownStart}
	} else {
		r.studyWindow()
		e.Model, e.Result = r.model(), k.results[at]
		r.halves.Judge(&e.Result, k.calls[at])
	}
	r.used++
	return r.Use(e)
}

// isPart reports that another trace is, or may turn out to be, part of the same request.
func (r *Reader) isPart(k *chunk, at int) bool {
	trace := &k.traces[at]
	return at < len(k.queued) && trace.Problem == nil && (k.queued[at] || r.links.Involves(trace.ID) || r.spill.has(trace.ID))
}

// studyWindow explains the traces that are held back and learns from them, so that the oldest is judged by later ones too.
func (r *Reader) studyWindow() {
	if r.window[len(r.window)-1].studied {
		return
	}
	r.chosen.CompareAndSwap(nil, tracemodel.Default())
	for _, k := range r.window {
		if k.studied {
			continue
		}
		if k.studied = true; len(k.results) == 0 {
			r.evaluate(k)
		}
		for at, calls := range k.calls {
			if len(calls) > 0 && !r.isPart(k, at) {
				r.halves.Learn(calls)
			}
		}
	}
}

// Misjudged reports that later traces changed what is usual, and with it which of the earlier ones are whole.
func (r *Reader) Misjudged() bool { return r.halves.Misjudged() }

// Warnings says what has shown the results to be incomplete.
func (r *Reader) Warnings() (warnings []string) {
	if r.Sampled > 0 {
		warnings = append(warnings, SampledWarning(r.Sampled))
	}
	if r.Unjoined > 0 {
		warnings = append(warnings, fmt.Sprintf("%d traces were printed before a link to them came to light, so their requests are split; crossfit import joins them.", r.Unjoined))
	}
	if r.Misjudged() {
		warnings = append(warnings, "Later traces changed which calls usually have a span below them, and so which of the earlier ones are complete; crossfit import judges all alike.")
	}
	return warnings
}

// Close frees what the reader holds on disk.
func (r *Reader) Close() { r.spill.close() }
