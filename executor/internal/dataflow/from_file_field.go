package dataflow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/record"
	"github.com/workpile/workpile/executor/internal/table"
)

// A fileField turns one field into a value.
type fileField struct {
	source *fileSource
	name   string
	// declared is the type that `fields` gives it.
	declared column.Type
	// converter is that of the field's type. Without a type the field is text, and a converter only tells NULL from a word.
	converter *column.Converter
	hasType   bool
	// ownType is the one that the file declares, if any.
	ownType record.ValueType
	// feeds are the columns that the field's text will fill, by which the file's habits are learned.
	feeds []*column.Converter
	// filling is set if the field fills a column, and `fields` gives it no type.
	filling *filling
	// mustBeThere says that NULL in place of an absent key would overwrite a value.
	mustBeThere bool
	// empty stands for NULL.
	empty  expr.Value
	cell   column.Cell
	divert diverter
}

// A filling gives a field the type of the column that it fills.
type filling struct {
	converter *column.Converter
	valueType expr.Type
	cell      column.Cell
}

var anyText = column.Type{Kind: column.NVarChar}

func (f *fileField) declare(field spec.Field, keepNulls bool) (err error) {
	declared := anyText
	if f.hasType = field.Type != ""; f.hasType {
		if declared = column.SQLiteType(strings.TrimSuffix(strings.ToLower(field.Type), "(max)")); declared.Kind == column.Untyped {
			return fmt.Errorf("%q is not a SQL Server type", field.Type)
		}
		if f.converter, err = column.NewConverter(column.Column{Name: field.Name, Type: declared, Nullable: true}, table.ValueFormat(f.source.keys)); err != nil {
			return err
		}
		f.declared, f.feeds = declared, append(f.feeds, f.converter)
	}
	switch kind := declared.Kind; {
	case keepNulls:
	case declared.IsText():
		f.empty = expr.NewString("")
	case kind >= column.Bit && kind <= column.Float:
		f.empty, err = f.value(record.Field{Text: []byte("0")})
	}
	return err
}

// feed says that the field will fill a column as it was read. It is called before any row flows, and f may be nil.
func (f *fileField) feed(c column.Column, isInTable bool) {
	if f == nil {
		return
	}
	if c.Type.IsText() {
		c.Type = anyText
	}
	converter, err := column.NewConverter(c, table.ValueFormat(f.source.keys))
	if err != nil {
		return // a table reports bad keys, and they mean nothing to text
	}
	if f.feeds = append(f.feeds, converter); f.converter == nil && c.Type.IsText() && c.Nullable {
		f.converter = converter
	}
	if isInTable && !f.hasType {
		f.filling = &filling{converter: converter, valueType: c.Type.OperandType()}
	}
}

// operand gives a value the type of the column that it fills. It is NULL if it does not fit, and the writer will then refuse its row.
func (f *fileField) operand(value expr.Value) expr.Value {
	to := f.filling
	if to == nil || to.valueType == value.Type() && to.valueType == expr.String {
		return value
	}
	err := to.converter.Set(&to.cell, value)
	if column.IsUnclear(err) {
		if habits, failure := f.habits(); failure == nil {
			to.converter = to.converter.With(habits)
			err = to.converter.Set(&to.cell, value)
		}
	}
	if err != nil {
		return expr.Null(to.valueType)
	}
	value, _ = to.cell.Value().Convert(to.valueType) // a NULL takes the type
	return value
}

// keepAsText feeds the fields to a destination that has no types.
func (o origin) keepAsText() {
	for name, field := range o.fields {
		field.feed(column.Column{Name: name, Type: anyText, Nullable: true}, false)
	}
}

// habits are nil if f is.
func (f *fileField) habits() (*column.Habits, error) {
	if f == nil {
		return nil, nil
	}
	return f.source.habits()
}

func (f *fileField) value(field record.Field) (value expr.Value, err error) {
	if field.IsAbsent && f.mustBeThere {
		return value, &column.Error{Column: f.name, Reason: "the record lacks this key: give it null to clear the column, or use a load, whose upsert leaves it as it is"}
	}
	if field.Type != record.Spelled && !f.hasType && (field.Type != record.Bytes || f.source.keys.Encoding == "") &&
		!slices.Contains(f.source.keys.NullValues, string(field.Text)) {
		return column.TypedValue(&field, f.ownType.Type), nil
	}
	if f.converter != nil {
		if err = f.converter.Field(&f.cell, &field); column.IsUnclear(err) {
			habits, failure := f.habits()
			if failure != nil {
				return value, failure
			}
			f.converter = f.converter.With(habits)
			err = f.converter.Field(&f.cell, &field)
		}
	}
	switch {
	case err != nil && (f.hasType || column.IsUnclear(err)):
		return value, err
	case err != nil, f.converter == nil: // the destination judges text
		value = table.FieldText(field, f.source.keys.NullValues)
	default:
		value = f.cell.Value()
	}
	if value.IsNull() {
		return f.empty, nil
	} else if !f.hasType && f.ownType.Type == expr.GUID { // as text it would match no key of that type
		return value.Convert(expr.GUID)
	}
	return value, nil
}
