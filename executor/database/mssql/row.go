package mssql

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"

	mssql "github.com/microsoft/go-mssqldb"

	"github.com/workpile/workpile/executor/database/source"
	"github.com/workpile/workpile/executor/internal/column"
)

// rowToken begins each row of a bulk copy.
const rowToken = 0xD1

// A rowWriter adds rows to a bulk copy. The driver's AddRow allocates several times for each value, and
// costs more than all the rest of a load. So it gets only the first row, with which it opens the copy,
// and any row that a cell leaves to it. The others are encoded here, into the driver's own packets.
type rowWriter struct {
	bulk   *mssql.Bulk
	values []any

	packets io.Writer
	wires   []wire
	encoded []byte
}

func (w *rowWriter) write(row []column.Cell) error {
	if hasLarge(row) {
		if isWritten, err := w.writeLarge(row); isWritten || err != nil {
			return err
		}
	}
	if w.packets != nil && w.encode(row) {
		_, err := w.packets.Write(w.encoded)
		return err
	}
	for i := range row {
		w.values[i] = row[i].Bulk()
	}
	if err := w.bulk.AddRow(w.values); err != nil {
		return err
	}
	if w.packets == nil {
		w.packets, w.wires = openedCopy(w.bulk)
	}
	return nil
}

func (w *rowWriter) encode(row []column.Cell) (ok bool) {
	w.encoded = append(w.encoded[:0], rowToken)
	for i := range row {
		if w.encoded, ok = w.wires[i].append(w.encoded, &row[i]); !ok {
			return false
		}
	}
	return true
}

// openedCopy reads private fields, since the driver exports neither its packet writer nor the types that it
// announced. Tests fail if another version of the driver changes them, or its encoding.
func openedCopy(bulk *mssql.Bulk) (io.Writer, []wire) {
	columns := reflect.ValueOf(bulk).Elem().FieldByName("bulkColumns")
	wires := make([]wire, columns.Len())
	for i := range wires {
		info := columns.Index(i).FieldByName("ti")
		wires[i] = wire{
			ID: byte(info.FieldByName("TypeId").Uint()), Size: int(info.FieldByName("Size").Int()),
			Precision: uint8(info.FieldByName("Prec").Uint()), Scale: uint8(info.FieldByName("Scale").Uint()),
		}
	}
	return writable(packetBuffer(bulk)).Addr().Interface().(io.Writer), wires
}

func writable(private reflect.Value) reflect.Value {
	return reflect.NewAt(private.Type(), private.Addr().UnsafePointer()).Elem()
}

func packetBuffer(bulk *mssql.Bulk) reflect.Value {
	return reflect.ValueOf(bulk).Elem().FieldByName("cn").Elem().FieldByName("sess").Elem().FieldByName("buf").Elem()
}

// unicodeType is the nvarchar that holds every value of a varchar.
func unicodeType(t column.Type) column.Type {
	if 2*t.Length > wireLongestShort {
		t.Length = 0
	}
	return column.Type{Kind: column.NVarChar, Length: t.Length}
}

// newBulk readies a bulk copy. The driver announces each column with the type that it has in the table. Where
// one must go as nvarchar, the driver is given no names to look up, and the columns are put in its private list.
func (s *session) newBulk(ctx context.Context, table string, columns []column.Column) (*mssql.Bulk, error) {
	if !slices.ContainsFunc(columns, func(c column.Column) bool { return c.Type.AsUnicode }) {
		return s.conn.CreateBulkContext(ctx, table, column.Names(columns)), nil
	}
	stmt, _, err := s.prepare(ctx, fmt.Sprintf("SELECT TOP (0) %s FROM %s", source.List(Source{}, columns), table), nil)
	if err != nil {
		return nil, err
	}
	rows, err := stmt.QueryContext(ctx, nil)
	if err != nil {
		s.broken = true // the rest of the reply is unread
		return nil, err
	}
	described := writable(reflect.ValueOf(rows).Elem().FieldByName("cols"))
	if err := rows.Close(); err != nil {
		return nil, err
	}
	for i, c := range columns {
		info := writable(described.Index(i).FieldByName("ti"))
		switch id := info.FieldByName("TypeId"); {
		case c.Type.AsUnicode:
			id.SetUint(wireNVarChar)
			info.FieldByName("Size").SetInt(int64(2 * unicodeType(c.Type).Length))
		case id.Uint() == wireXML: // bulk copy takes neither this nor a CLR type as it is
			id.SetUint(wireNVarChar)
		case id.Uint() == wireCLR:
			id.SetUint(wireVarBinary)
		}
	}
	bulk := s.conn.CreateBulkContext(ctx, table, nil)
	writable(reflect.ValueOf(bulk).Elem().FieldByName("bulkColumns")).Set(described)
	return bulk, nil
}
