package store

import (
	"cmp"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"strings"
	"sync"

	"github.com/crossfit-bench/crossfit/contracts"
)

// The parts of a SpanBlock. The last two make the column of attributes.
const (
	tracePart = iota
	idPart
	parentPart
	namePart
	servicePart
	originPart
	startPart
	endPart
	flagsPart
	keysPart
	valuesPart
	spanParts
)

// SpanBlock gathers spans as the table's columns, in ClickHouse's Native format. It keeps none of their memory.
type SpanBlock struct {
	parts                    [spanParts][]byte
	names, services, origins dictionary
	// counts has the number of each span's attributes.
	counts []uint32
	traces []stretch
	order  []uint64
	pieces net.Buffers
}

// stretch is where each part has some spans of one trace.
type stretch struct {
	trace    string
	from, to [spanParts]uint32
}

var spanBlocks = sync.Pool{New: func() any { return new(SpanBlock) }}

// NewSpanBlock makes an empty block with room for about that many bytes.
func NewSpanBlock(size int) *SpanBlock {
	b := spanBlocks.Get().(*SpanBlock)
	// Growing by appends would leave several times the block's size as garbage, so each part begins with its usual share.
	for i, share := range [spanParts]int{3, 6, 6, 24, 24, 24, 12, 12, 96, 5, 4} {
		b.parts[i] = withRoom(b.parts[i], size/share)
	}
	b.names, b.services, b.origins, b.counts, b.traces = dictionary{}, dictionary{}, dictionary{}, b.counts[:0], b.traces[:0]
	return b
}

// Add takes spans, which ClickHouse need not sort if each trace's are next to each other. Of two with one id, the later stays the later.
func (b *SpanBlock) Add(spans []contracts.Span) {
	for len(spans) > 0 {
		trace, from := spans[0].TraceID, b.ends()
		for b.order = b.order[:0]; len(b.order) < min(len(spans), 1<<16) && spans[len(b.order)].TraceID == trace; {
			b.order = append(b.order, sortKey(spans[len(b.order)].ID, uint16(len(b.order))))
		}
		byID := func(x, y uint64) int { return strings.Compare(spans[uint16(x)].ID, spans[uint16(y)].ID) }
		if slices.Sort(b.order); !slices.IsSortedFunc(b.order, byID) {
			slices.SortStableFunc(b.order, byID)
		}
		for _, key := range b.order {
			b.add(&spans[uint16(key)])
		}
		b.traces, spans = append(b.traces, stretch{strings.Clone(trace), from, b.ends()}), spans[len(b.order):]
	}
}

// sortKey is the first six bytes of a span's id and then its place. That mostly decides the order, and numbers sort quicker than texts.
func sortKey(id string, place uint16) uint64 {
	var key [8]byte
	copy(key[:6], id)
	return binary.BigEndian.Uint64(key[:]) | uint64(place)
}

func (b *SpanBlock) add(s *contracts.Span) {
	p, number := &b.parts, binary.LittleEndian
	p[tracePart], p[idPart], p[parentPart] = appendString(p[tracePart], s.TraceID), appendString(p[idPart], s.ID), appendString(p[parentPart], s.ParentID)
	p[namePart] = number.AppendUint32(p[namePart], b.names.place(s.Name))
	p[servicePart] = number.AppendUint32(p[servicePart], b.services.place(s.Service))
	p[originPart] = number.AppendUint32(p[originPart], b.origins.place(s.Origin))
	p[startPart], p[endPart] = appendInt64(p[startPart], s.Start), appendInt64(p[endPart], s.End)
	p[flagsPart], b.counts = append(p[flagsPart], byte(s.Flags)), append(b.counts, uint32(len(s.Attributes)))
	for _, attribute := range s.Attributes {
		p[keysPart], p[valuesPart] = appendString(p[keysPart], attribute.Key), appendString(p[valuesPart], attribute.Value)
	}
}

func (b *SpanBlock) ends() (ends [spanParts]uint32) {
	for i := range b.parts {
		ends[i] = uint32(len(b.parts[i]))
	}
	return ends
}

// Len counts the spans.
func (b *SpanBlock) Len() int { return len(b.parts[flagsPart]) }

// Size is about how many bytes the block takes.
func (b *SpanBlock) Size() int {
	size := len(b.names.words) + len(b.services.words) + len(b.origins.words)
	for i := range b.parts {
		size += len(b.parts[i])
	}
	return size
}

// encode puts the traces in the table's order, without another copy of the block.
func (b *SpanBlock) encode(run string) io.Reader {
	const columns, moment = 11, "DateTime64(6, 'UTC')"
	slices.SortFunc(b.traces, func(x, y stretch) int {
		return cmp.Or(strings.Compare(x.trace, y.trace), cmp.Compare(x.from[flagsPart], y.from[flagsPart]))
	})
	var runs dictionary
	runs.place(run)
	rows := b.Len()
	pieces := slices.Grow(b.pieces[:0], 2+spanParts*(1+len(b.traces)))
	pieces = append(pieces, runs.begin(binary.AppendUvarint([]byte{columns}, uint64(rows)), "run", rows), make([]byte, 4*rows))
	headings := [spanParts][]byte{
		tracePart: beginColumn(nil, "trace_id", "String"), idPart: beginColumn(nil, "span_id", "String"), parentPart: beginColumn(nil, "parent_id", "String"),
		namePart: b.names.begin(nil, "name", rows), servicePart: b.services.begin(nil, "service", rows), originPart: b.origins.begin(nil, "origin", rows),
		startPart: beginColumn(nil, "start", moment), endPart: beginColumn(nil, "end", moment), flagsPart: beginColumn(nil, "flags", "UInt8"),
		keysPart: b.appendAttributeEnds(beginColumn(make([]byte, 0, 8*rows+64), "attributes", "Map(String, String)")),
	}
	for part, heading := range headings {
		pieces = append(pieces, heading)
		for i := range b.traces {
			pieces = append(pieces, b.parts[part][b.traces[i].from[part]:b.traces[i].to[part]])
		}
	}
	b.pieces = pieces
	return struct{ io.Reader }{&pieces} // as a WriterTo, it would make a call of each piece
}

func (b *SpanBlock) appendAttributeEnds(out []byte) []byte {
	end := int64(0)
	for i := range b.traces {
		for _, count := range b.counts[b.traces[i].from[flagsPart]:b.traces[i].to[flagsPart]] {
			end += int64(count)
			out = appendInt64(out, end)
		}
	}
	return out
}
