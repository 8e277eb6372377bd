package sheet

import (
	"encoding/csv"
	"io"
	"strconv"
	"time"

	"github.com/crossfit-bench/crossfit/services/internal/platform/text"
)

type csvWriter struct {
	out     *csv.Writer
	columns []Column
	line    []string
	// integers are those in the line. A run's rows mostly repeat its time, which is slow to format.
	integers []int64
}

// CSV leaves unknown cells empty, and keeps a spreadsheet from reading text as a formula.
func CSV(w io.Writer, columns []Column) (Writer, error) {
	c := &csvWriter{csv.NewWriter(w), columns, make([]string, len(columns)), make([]int64, len(columns))}
	for i, column := range columns {
		c.line[i] = text.Cell(column.Name)
	}
	return c, c.out.Write(c.line)
}

func (c *csvWriter) Write(row []Cell) error {
	for i, cell := range row {
		if cell.integer == 0 || cell.integer != c.integers[i] {
			c.line[i], c.integers[i] = cell.written(c.columns[i].Kind), cell.integer
		}
	}
	return c.out.Write(c.line)
}

func (c *csvWriter) Close() error {
	c.out.Flush()
	return c.out.Error()
}

func (c Cell) written(kind Kind) string {
	switch {
	case !c.known:
		return ""
	case c.text != "":
		return text.Cell(c.text)
	case kind == Integers:
		return strconv.FormatInt(c.integer, 10)
	case kind == Flags:
		return strconv.FormatBool(c.integer != 0)
	case kind == Moments:
		return time.UnixMicro(c.integer).UTC().Format("2006-01-02T15:04:05.000000Z")
	case kind == Seconds:
		return time.UnixMicro(c.integer).UTC().Format(time.RFC3339)
	default:
		return strconv.FormatFloat(c.number, 'f', -1, 64)
	}
}
