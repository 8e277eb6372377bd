package store

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// scanner lets the driver hand a column's value to a function.
type scanner func(value any) error

func (s scanner) Scan(value any) error { return s(value) }

// asInt scans an integer of any size, where the driver insists on the column's own.
func asInt(into *int) scanner {
	return func(value any) error {
		if number := reflect.ValueOf(value); number.CanInt() {
			*into = int(number.Int())
		} else {
			*into = int(number.Uint())
		}
		return nil
	}
}

// asJSON takes an empty text for no value.
func asJSON(into any) scanner {
	return func(value any) error {
		if value == "" {
			return nil
		}
		return json.Unmarshal([]byte(value.(string)), into)
	}
}

// packed sends an array of 64-bit numbers as its bytes, since the driver scans an array by reflection, value by value.
// The last number is there because ClickHouse may cut zeros off the end.
func packed(array string) string { return "reinterpretAsString(arrayPushBack(" + array + ", -1))" }

// unpack reuses the room that a slice has.
func unpack[T int64 | float64](into []T, bytes string) []T {
	n := max(len(bytes)/8-1, 0)
	into = slices.Grow(into[:0], n)[:n]
	_, _ = binary.Decode([]byte(bytes), binary.LittleEndian, into) // it fails only for too few bytes
	return into
}

func asPacked[T int64 | float64](into *[]T) scanner {
	return func(value any) error {
		*into = unpack(*into, value.(string))
		return nil
	}
}

// readRow scans a result of one row. Without any, it leaves the fields as they are.
func (s *Store) readRow(ctx context.Context, statement string, p params, fields ...any) error {
	return s.query(ctx, statement, p, func(row driver.Rows) error { return row.Scan(fields...) })
}

// readRows gives a value for each row, which scan fills in.
func readRows[T any](ctx context.Context, s *Store, statement string, p params, scan func(driver.Rows, *T) error) (values []T, err error) {
	err = s.query(ctx, statement, p, func(row driver.Rows) error {
		var zero T
		values = append(values, zero)
		return scan(row, &values[len(values)-1])
	})
	return values, err
}

// column reads a result of one column.
func column[T any](ctx context.Context, s *Store, statement string, p params) ([]T, error) {
	return readRows(ctx, s, statement, p, func(row driver.Rows, value *T) error { return row.Scan(value) })
}

// readMap reads a result of two columns, as names and their values.
func readMap[V any](ctx context.Context, s *Store, statement string, p params) (map[string]V, error) {
	values := map[string]V{}
	err := s.query(ctx, statement, p, func(row driver.Rows) error {
		var name string
		var value V
		err := row.Scan(&name, &value)
		values[name] = value
		return err
	})
	return values, err
}

// fill appends one field of every row to a column.
func fill[Row, Value any](column driver.BatchColumn, rows []Row, field func(*Row) Value) error {
	values := make([]Value, len(rows))
	for i := range rows {
		values[i] = field(&rows[i])
	}
	return column.Append(values)
}

// exists is far quicker than a query that reads with FINAL, or builds a set, only to find nothing.
func (s *Store) exists(ctx context.Context, rows string, p params) (found bool, err error) {
	err = s.readRow(ctx, "SELECT true FROM "+rows+" LIMIT 1", p, &found)
	return found, err
}
