package traceread

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/crossfit-bench/crossfit/contracts"
	"github.com/crossfit-bench/crossfit/services/internal/trace/spantree"
)

// XRay is traces as BatchGetTraces returns them, or bare segment documents.
const XRay Format = "xray"

var xrayFormat = format{
	name: XRay, title: "X-Ray", decode: (*chunk).decodeXRay, packs: true,
	owns:   func(object string) bool { return has(object, "Segments") || isSegment(object) },
	layout: layout{wrappers: []wrapper{{key: "Traces"}}, usual: []string{"Id", "Duration", "Segments", "id", "name", "trace_id"}},
}

func isSegment(object string) bool { return has(object, "start_time") && has(object, "id", "trace_id") }

func (k *chunk) decodeXRay(c *cursor, _ *record) (id string, problem error) {
	from, isTrace := c.at, false
	for more := c.enter('{'); more; more = c.more('}') {
		switch c.key() {
		case "Id", "trace_id":
			id = c.scalar()
		case "Segments":
			isTrace, problem = true, cmp.Or(problem, k.addSegments(c))
		case "LimitExceeded":
			if c.isTrue() {
				problem = errors.New("X-Ray has dropped segments of this trace, which outgrew its size limit")
			}
		default:
			c.skip()
		}
	}
	switch object := c.text[from:c.at]; {
	case c.err != nil || problem != nil:
		k.spans = k.spans[:k.traceStart]
		return id, cmp.Or(c.err, problem)
	case isTrace:
		return id, k.closeTrace(id)
	case isSegment(object):
		return id, k.addLooseSegment(object)
	}
	return id, errOtherShape
}

func (k *chunk) addLooseSegment(document string) error {
	if err := k.addDocument(document); err != nil {
		return fmt.Errorf("the segment cannot be read: %w", err)
	}
	if id := k.spans[k.traceStart].TraceID; id == "" || len(id) > longestShared {
		return errors.New("the segment has no trace_id, or one that is too long")
	}
	k.loose = append(k.loose, k.spans[k.traceStart:]...)
	return nil
}

// latestSecond, in the year 2200, is past any real time and within what ClickHouse stores.
const latestSecond = 7_258_118_400

var (
	errTooManySpans = errors.New(spantree.TooManySpans)
	errTooDeep      = errors.New(spantree.TooDeep)
)

// longestShared limits a text that is copied to many spans, so that a small file cannot grow huge.
const longestShared = 256

func shared(name string) string {
	if len(name) > longestShared {
		return strings.ToValidUTF8(name[:longestShared], "")
	}
	return name
}

// arena holds the spans of many traces and what they point to, so that it can all be reused.
type arena struct {
	spans      []contracts.Span
	attributes []contracts.Attribute
	// children are the subsegments of the segments that are being read, whose own ids may come last.
	children []int
	// traceStart is where the spans of the trace that is being read begin.
	traceStart int
}

// XRaySpans turns the segment documents of one trace into spans. Every trace id, those in links
// too, is spelled as 32 hex digits, as live runs spell them.
func XRaySpans(documents ...string) ([]contracts.Span, error) {
	var a arena
	for _, document := range documents {
		if err := a.addDocument(document); err != nil {
			return nil, contracts.Errorf(contracts.Invalid, "an X-Ray segment cannot be read: %v", err)
		}
	}
	for i := range a.spans {
		span := &a.spans[i]
		span.TraceID = HexTraceID(span.TraceID)
		for j, attribute := range span.Attributes {
			if attribute.Key == contracts.AttrLinkParents || attribute.Key == contracts.AttrLinkChildren {
				span.Attributes[j].Value = respelled(attribute.Value, HexTraceID)
			}
		}
	}
	return a.spans, nil
}

// HexTraceID spells an X-Ray trace id as 32 hex digits. Other ids are only put in lower case.
func HexTraceID(id string) string {
	if len(id) == 35 && id[:2] == "1-" && id[10] == '-' {
		id = id[2:10] + id[11:]
	}
	return strings.ToLower(id)
}

// addSegments reads the Segments of a trace as BatchGetTraces returns it.
func (a *arena) addSegments(c *cursor) (broken error) {
	for more := c.enter('['); more; more = c.more(']') {
		if broken != nil {
			c.skip()
		} else if err := a.addEntry(c); err != nil {
			broken = fmt.Errorf("a segment cannot be read: %w", err)
		}
	}
	return broken
}

// addEntry reads one of a trace's Segments, which holds a document or, as some tools save it, is one.
func (a *arena) addEntry(c *cursor) (err error) {
	from, found := c.at, false
	for more := c.enter('{'); more; more = c.more('}') {
		switch key := c.key(); {
		case key != "Document" || found:
			c.skip()
		case c.peek() == '{': // as jq's fromjson leaves it
			found, err = true, a.addDocument(c.skip())
		default:
			found, err = true, a.addEmbeddedDocument(c)
		}
	}
	if !found && c.err == nil {
		return a.addDocument(c.text[from:c.at])
	}
	return err
}

// addEmbeddedDocument reads a document inside its string, which saves a pass over nearly all of the input.
// Unusual escapes and real mistakes both fail here, and are sorted out by undoing the escapes first.
func (a *arena) addEmbeddedDocument(c *cursor) error {
	if c.atString() {
		inner, first := cursor{text: c.text, at: c.at + 1, embedded: true}, len(a.spans)
		if lone := a.addSegment(&inner, 0); inner.peek() == '"' {
			c.at = inner.at + 1
			a.closeDocument(first, lone)
			return nil
		}
		a.spans = a.spans[:first]
	}
	return a.addDocument(c.string())
}

// addDocument reads a segment, or a subsegment that was sent by itself.
func (a *arena) addDocument(document string) error {
	c, first := cursor{text: document}, len(a.spans)
	lone := a.addSegment(&c, 0)
	if err := c.finish(); err != nil {
		a.spans = a.spans[:first]
		return err
	}
	a.closeDocument(first, lone)
	return nil
}

func (a *arena) closeDocument(first int, lone bool) {
	top := &a.spans[first]
	if !lone {
		top.Service = shared(top.Name)
	}
	if top.Origin == contracts.OriginAPIGateway {
		top.Flags |= contracts.SpanEntry
	}
	for i := first + 1; i < len(a.spans); i++ {
		a.spans[i].TraceID, a.spans[i].Service = top.TraceID, top.Service
	}
}

var segmentFlags = map[string]contracts.SpanFlags{
	"error": contracts.SpanError, "fault": contracts.SpanFault, "throttle": contracts.SpanThrottle,
	"inferred": contracts.SpanInferred, "in_progress": contracts.SpanInProgress,
}

// addSegment appends a segment and then those nested in it, and reports whether it calls itself a subsegment.
func (a *arena) addSegment(c *cursor, depth int) (isSubsegment bool) {
	at, firstChild := len(a.spans), len(a.children)
	if depth >= spantree.MaxDepth {
		c.fail(errTooDeep)
	} else if at-a.traceStart >= spantree.MaxSpans {
		c.fail(errTooManySpans)
	}
	a.spans = append(a.spans, contracts.Span{})
	var span contracts.Span
	var namespace, status string
	for more := c.enter('{'); more; more = c.more('}') {
		switch key := c.key(); key {
		case "id":
			span.ID = c.scalar()
		case "name":
			span.Name = c.scalar()
		case "start_time":
			span.Start = epochSeconds(c)
		case "end_time":
			span.End = epochSeconds(c)
		case "trace_id":
			span.TraceID = c.scalar()
		case "parent_id":
			span.ParentID = c.scalar()
		case "origin":
			span.Origin = c.scalar()
		case "type":
			isSubsegment = c.scalar() == "subsegment"
		case "error", "fault", "throttle", "inferred", "in_progress":
			if c.isTrue() {
				span.Flags |= segmentFlags[key]
			}
		case "annotations":
			for more := c.enter('{'); more; more = c.more('}') {
				a.annotate(&span, c.key(), c.scalar())
			}
		case "aws":
			a.addOperation(c, &span)
		case "namespace":
			namespace = c.scalar()
		case "http":
			if depth == 0 {
				status = responseStatus(c)
			} else {
				c.skip()
			}
		case "metadata":
			a.addMetadata(c, &span)
		case "links":
			a.addLinks(c, &span)
		case "subsegments":
			for more := c.enter('['); more; more = c.more(']') {
				a.children = append(a.children, len(a.spans))
				a.addSegment(c, depth+1)
			}
		default:
			c.skip()
		}
	}
	if span.ID == "" || span.Start == 0 {
		c.fail(errors.New("it has no id or no start_time"))
	}
	if span.End == 0 || span.Flags&contracts.SpanInProgress != 0 {
		span.End, span.Flags = span.Start, span.Flags|contracts.SpanInProgress
	}
	// Spans are most of all that is stored, so these are kept only where they tell something new.
	if (namespace == "remote" || namespace == "aws") && span.Attribute("aws.operation") == "" {
		a.annotate(&span, contracts.AttrNamespace, namespace)
	}
	if status != "" && span.Flags&contracts.SpanInferred == 0 {
		a.annotate(&span, contracts.AttrHTTPStatus, status)
	}
	a.spans[at] = span
	for _, child := range a.children[firstChild:] {
		a.spans[child].ParentID = span.ID
	}
	a.children = a.children[:firstChild]
	return isSubsegment
}

// annotate keeps a span's attributes next to each other at the end of the arena.
func (a *arena) annotate(span *contracts.Span, key, value string) {
	count, end := len(span.Attributes), len(a.attributes)
	if count > 0 && &span.Attributes[count-1] != &a.attributes[end-1] {
		a.attributes = append(a.attributes, span.Attributes...)
	}
	a.attributes = append(a.attributes, contracts.Attribute{Key: key, Value: value})
	end = len(a.attributes)
	span.Attributes = a.attributes[end-count-1 : end : end]
}

// responseStatus reads a segment's http object.
func responseStatus(c *cursor) (status string) {
	if c.peek() != '{' {
		c.skip()
		return ""
	}
	for more := c.enter('{'); more; more = c.more('}') {
		if c.key() != "response" || c.peek() != '{' {
			c.skip()
			continue
		}
		for more := c.enter('{'); more; more = c.more('}') {
			if c.key() == "status" {
				status = c.scalar()
			} else {
				c.skip()
			}
		}
	}
	return status
}

// addOperation keeps what tells two calls to one AWS service apart.
func (a *arena) addOperation(c *cursor, span *contracts.Span) {
	for more := c.enter('{'); more; more = c.more('}') {
		if c.key() == "operation" {
			a.annotate(span, "aws.operation", c.scalar())
		} else {
			c.skip()
		}
	}
}

// addMetadata keeps what trace models understand of a segment's metadata, which may otherwise hold anything.
func (a *arena) addMetadata(c *cursor, span *contracts.Span) {
	if c.peek() != '{' {
		c.skip()
		return
	}
	for more := c.enter('{'); more; more = c.more('}') {
		if key := c.key(); key != "default" || c.peek() != '{' {
			a.addMetadatum(c, span, key) // Transaction Search leaves the namespace out
			continue
		}
		for more := c.enter('{'); more; more = c.more('}') {
			a.addMetadatum(c, span, c.key())
		}
	}
}

func (a *arena) addMetadatum(c *cursor, span *contracts.Span, key string) {
	if strings.HasPrefix(key, "faas.") || strings.HasPrefix(key, "crossfit.") || key == contracts.AttrRuntimeVersion {
		a.annotate(span, key, c.scalar())
	} else {
		c.skip()
	}
}

func (a *arena) addLinks(c *cursor, span *contracts.Span) {
	var parents, children []string
	for more := c.enter('['); more; more = c.more(']') {
		trace, id, list := "", "", &parents
		for more := c.enter('{'); more; more = c.more('}') {
			switch c.key() {
			case "trace_id":
				trace = c.scalar()
			case "id":
				id = c.scalar()
			case "attributes":
				for more := c.enter('{'); more; more = c.more('}') {
					if key, value := c.key(), c.scalar(); key == "aws.xray.reserved.reference_type" && value == "child" {
						list = &children
					}
				}
			default:
				c.skip()
			}
		}
		if trace != "" {
			*list = append(*list, trace+"/"+id)
		}
	}
	if len(parents) > 0 {
		a.annotate(span, contracts.AttrLinkParents, strings.Join(parents, " "))
	}
	if len(children) > 0 {
		a.annotate(span, contracts.AttrLinkChildren, strings.Join(children, " "))
	}
}

// epochSeconds reads a time as microseconds. It rounds as Python's datetime does, which wrote the published results.
func epochSeconds(c *cursor) int64 {
	c.peek()
	seconds, length := usualSeconds(c.text[c.at:])
	if c.at += length; length == 0 {
		seconds = anySeconds(c)
	}
	whole := int64(seconds)
	return whole*1e6 + int64(math.RoundToEven((seconds-float64(whole))*1e6))
}

func anySeconds(c *cursor) float64 {
	text := c.scalar()
	seconds, err := strconv.ParseFloat(cmp.Or(text, "0"), 64)
	if plausible := seconds >= 0 && seconds < latestSecond; err != nil || !plausible {
		c.fail(fmt.Errorf("%.30q is not a time in seconds since 1970", text))
		return 0
	}
	return seconds
}

// usualSeconds reads 1.641462119545E9 or 1641462119.545 as ParseFloat would, and gives no length for any other form.
func usualSeconds(text string) (seconds float64, length int) {
	const longest = 24
	if len(text) < longest || text[0] != '1' {
		return 0, 0
	}
	var nanoseconds uint64
	switch high, count := leadingDigits(text[2:]); {
	case count < 8:
	case text[1] == '.':
		if low, count := leadingDigits(text[10:]); text[10+count:12+count] == "E9" {
			nanoseconds, length = 1e18+high*1e10+low*100, 12+count
		}
	case text[1]-'0' <= 9 && text[10] == '.':
		if low, count := leadingDigits(text[11:]); count > 0 {
			nanoseconds, length = 1e18+uint64(text[1]-'0')*1e17+high*1e9+low*10, 11+count
		}
	}
	if literalBytes[text[length]] {
		return 0, 0
	}
	// The fraction's own rounding is too small to change that of the sum.
	return float64(int64(nanoseconds/1e9)) + float64(int64(nanoseconds%1e9))/1e9, length
}

// leadingDigits reads the digits among a text's first eight bytes at once, as if zeros followed them up to the eighth.
func leadingDigits(text string) (number uint64, count int) {
	word := binary.LittleEndian.Uint64(bytesOf(text)) ^ lowBits*'0'
	count = bits.TrailingZeros64((word|(word+lowBits*6))&(lowBits*0xf0)) >> 3
	word &= 1<<(8*count) - 1
	word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
	word = (word*100 + word>>16) & 0x0000ffff0000ffff
	return uint64(uint32(word*10000 + word>>32)), count
}
