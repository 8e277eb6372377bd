package traceread

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/klauspost/compress/s2"

	"github.com/crossfit-bench/crossfit/contracts"
	"github.com/crossfit-bench/crossfit/services/internal/platform/spanwire"
)

// A packed file's format is that of the file it was made of, with a suffix.
const (
	packedSuffix = "-spans"
	// PackedXRay is what Pack keeps of an X-Ray file.
	PackedXRay = XRay + packedSuffix
)

// A packed file is records that each follow their length, and begin with one of these letters.
const (
	// packedTrace is a span that holds only the trace's id, and then the trace's spans without it.
	packedTrace = 't'
	packedLoose = 'l'
	// packedBroken is a span that holds the id, the line as its own id, and the problem as its name.
	packedBroken = 'b'

	// packedMagic is the first record, followed by the format's name unless that is X-Ray.
	packedMagic = "CrossFit spans1"
)

func packedHeader(f Format) string {
	header := packedMagic + strings.TrimPrefix(string(f), string(XRay))
	return string(binary.BigEndian.AppendUint32(nil, uint32(len(header)))) + header
}

func packedFormatOf(head string) Format {
	for _, f := range formats {
		if f.packs && strings.HasPrefix(head, packedHeader(f.name)) {
			return f.name + packedSuffix
		}
	}
	return ""
}

// Pack writes a file in the form in which it is sent and stored: as UTF-8 in an S2 stream. Of most formats
// only the spans are kept, which are a fraction of the JSON and the same however the file was saved.
func Pack(ctx context.Context, file File, w io.Writer) error {
	compressor := s2.NewWriter(w, s2.WriterBlockSize(chunkBytes))
	if err := pack(ctx, file, compressor); err != nil {
		_ = compressor.Close() // only ends its goroutine
		return err
	}
	return compressor.Close()
}

func pack(ctx context.Context, file File, w io.Writer) error {
	if f := file.Format.entry(); f == nil || !f.packs {
		_, err := io.Copy(w, file)
		return err
	}
	if _, err := io.WriteString(w, packedHeader(file.Format)); err != nil {
		return err
	}
	return eachChunk(ctx, &file, (*chunk).pack, func(k *chunk) error {
		defer k.release()
		_, err := w.Write(k.packed)
		return err
	})
}

func (k *chunk) pack() {
	k.packed = k.packed[:0]
	add := func(kind byte, head contracts.Span, spans []contracts.Span) {
		from := len(k.packed)
		k.packed = spanwire.Append(spanwire.Append(append(k.packed, 0, 0, 0, 0, kind), head), spans...)
		binary.BigEndian.PutUint32(k.packed[from:], uint32(len(k.packed)-from-4))
	}
	for _, trace := range k.traces {
		if trace.Problem != nil {
			add(packedBroken, contracts.Span{TraceID: trace.ID, ID: strconv.Itoa(trace.Line), Name: trace.Problem.Error()}, nil)
			continue
		}
		for i := range trace.Spans {
			trace.Spans[i].TraceID = ""
		}
		add(packedTrace, contracts.Span{TraceID: trace.ID}, trace.Spans)
	}
	for _, span := range k.loose {
		add(packedLoose, span, nil)
	}
}

func (k *chunk) unpack(c *cursor, _ *record) (id string, problem error) {
	record, from := c.rest(), len(k.spans)
	if strings.HasPrefix(record, packedMagic) {
		return "", nil
	}
	if record[0] == packedLoose {
		return "", k.decodeWire(&k.loose, bytesOf(record[1:]))
	}
	// Growing trace by trace would leave several times a chunk's spans as garbage.
	const smallSpanBytes = 80
	if from == 0 && cap(k.spans) < chunkBytes/smallSpanBytes {
		k.spans = make([]contracts.Span, 0, chunkBytes/smallSpanBytes)
	}
	if err := k.decodeWire(&k.spans, bytesOf(record[1:])); err != nil || len(k.spans) == from {
		return "", spanwire.ErrDamaged
	}
	head := k.spans[from]
	if k.traceStart = from + 1; record[0] == packedTrace {
		return "", k.closeTrace(head.TraceID)
	}
	line, _ := strconv.Atoi(head.ID) // it only names the place
	k.refuse(line, head.TraceID, errors.New(head.Name))
	return "", nil
}

func (a *arena) decodeWire(to *[]contracts.Span, data []byte) error {
	spans, err := spanwire.DecodeInto(*to, &a.attributes, data)
	if err == nil {
		*to = spans
	}
	return err
}
