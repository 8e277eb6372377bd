package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/ClickHouse/ch-go/proto"
	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// withRoom empties a buffer. Unlike slices.Grow it does not clear a new one, so what stays unused takes no memory.
func withRoom(buffer []byte, size int) []byte {
	if cap(buffer) < size {
		return make([]byte, 0, size)
	}
	return buffer[:0]
}

func appendString(out []byte, s string) []byte {
	return append(binary.AppendUvarint(out, uint64(len(s))), s...)
}

func appendInt64(out []byte, n int64) []byte { return binary.LittleEndian.AppendUint64(out, uint64(n)) }

func beginColumn(out []byte, name, kind string) []byte {
	return appendString(appendString(out, name), kind)
}

// dictionary is the words of a LowCardinality(String), whose rows are their places as 32 bits.
type dictionary struct {
	places map[string]placed
	words  []byte
	// recent has the latest word of each length, which is mostly the next one too and quicker to find.
	recent [64]placed
}

type placed struct {
	word  string
	place uint32
	known bool
}

func (d *dictionary) place(word string) uint32 {
	recent := &d.recent[len(word)%len(d.recent)]
	if recent.word == word && recent.known {
		return recent.place
	}
	found := d.places[word]
	if d.places == nil {
		d.places = map[string]placed{}
	}
	if !found.known {
		found = placed{strings.Clone(word), uint32(len(d.places)), true}
		d.places[found.word], d.words = found, appendString(d.words, word)
	}
	*recent = found
	return found.place
}

// begin writes all of a column that comes before its rows.
func (d *dictionary) begin(out []byte, name string, rows int) []byte {
	const version, placesOf32Bits, ownDictionary = 1, 2, 1<<9 | 1<<10
	out = appendInt64(appendInt64(beginColumn(out, name, "LowCardinality(String)"), version), placesOf32Bits|ownDictionary)
	return appendInt64(append(appendInt64(out, int64(len(d.places))), d.words...), int64(rows))
}

// samplesRow is one Array(Array(Float64)) for an empty column to decode. The driver would append each number through reflection.
func samplesRow(samples [][]float64) *proto.Reader {
	out, end := appendInt64(nil, int64(len(samples))), 0
	for _, sample := range samples {
		end += len(sample)
		out = appendInt64(out, int64(end))
	}
	out = slices.Grow(out, 8*end)
	for _, sample := range samples {
		out, _ = binary.Append(out, binary.LittleEndian, sample) // numbers always encode
	}
	return proto.NewReader(bytes.NewReader(out))
}

// insertBlock sends a block in ClickHouse's Native format. Over the native protocol, the driver takes one only into its own columns.
func (s *Store) insertBlock(ctx context.Context, statement string, block io.Reader) error {
	if err := s.migrate(ctx); err != nil {
		return err
	}
	err := s.conn.InsertFormat(ctx, "Native", asNewData(statement), block)
	if errors.Is(err, clickhouse.ErrFormatNativeUnsupported) {
		return s.insert(ctx, statement, func(batch driver.Batch) error { return decodeBlock(block, batch) })
	}
	return classify(err)
}

func decodeBlock(block io.Reader, into driver.Batch) error {
	reader := proto.NewReader(block)
	_, errColumns := reader.Int()
	rows, errRows := reader.Int()
	if err := cmp.Or(errColumns, errRows); err != nil {
		return err
	}
	for _, column := range into.Columns() {
		_, errName := reader.Str()
		_, errType := reader.Str()
		if err := cmp.Or(errName, errType); err != nil {
			return err
		}
		if prefixed, ok := column.(interface{ ReadStatePrefix(*proto.Reader) error }); ok {
			if err := prefixed.ReadStatePrefix(reader); err != nil {
				return err
			}
		}
		if err := column.Decode(reader, rows); err != nil {
			return err
		}
	}
	return nil
}
