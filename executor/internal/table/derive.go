package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/internal/column"
	"github.com/workpile/workpile/executor/internal/names"
	"github.com/workpile/workpile/executor/internal/record"
)

// fileVariables start a scope, in this order.
var fileVariables = []string{"line", "file_path", "file_name", "source_system"}

func fileVariable(ref expr.Ref) int {
	if ref.Namespace != "" || ref.Form == expr.Column {
		return -1
	}
	return slices.Index(fileVariables, strings.ToLower(ref.Name))
}

// Variables keeps every variable that derive may mean. A bare name means one only if a file has no such field.
// The values are stored for all workers to read, so refuse gives the error for one that is sensitive.
func Variables(derive []spec.Assignment, lookup expr.Lookup, refuse func(what string) error) (map[string]expr.Value, error) {
	kept := map[string]expr.Value{}
	for _, derived := range derive {
		compiled, err := expr.Compile(string(derived.Value), nil)
		if err != nil {
			return nil, fmt.Errorf("derive %s: %w", derived.Name, err)
		}
		for _, ref := range compiled.Refs() {
			if ref.Form == expr.Column || fileVariable(ref) >= 0 || isMarker(ref) {
				continue
			}
			switch value, known := lookup(ref); {
			case known && !value.Sensitive():
				kept[variableKey(ref)] = value
			case ref.Form == expr.Bare:
			case known:
				return nil, refuse(fmt.Sprintf("derive %s: %s", derived.Name, ref))
			default:
				return nil, fmt.Errorf("derive %s: there is no variable %s", derived.Name, ref)
			}
		}
	}
	return kept, nil
}

func variableKey(ref expr.Ref) string {
	if ref.Namespace == "" {
		return ref.Name
	}
	return ref.Namespace + "::" + ref.Name
}

// Derive computes the entries of a `derive` in order, so that each may use those before it.
type Derive []DeriveEntry

// A DeriveEntry puts its result at the position Target of a row.
type DeriveEntry struct {
	Name     string
	Compiled *expr.Expr
	Target   int
}

// Run makes an entry that fails NULL, and goes on unless failed returns false.
func (d Derive) Run(row []expr.Value, failed func(name string, cause error) bool) bool {
	for _, entry := range d {
		value, err := entry.Compiled.EvalRow(row)
		if err != nil {
			if value = (expr.Value{}); !failed(entry.Name, fmt.Errorf("derive %s: %w", entry.Name, err)) {
				return false
			}
		}
		row[entry.Target] = value
	}
	return true
}

// An operand is a field as an expression sees it: with the type of the column that it fills, or else as text.
type operand struct {
	field, cell int
	valueType   expr.Type
	isCopied    bool
	// marker is set if it is one of the file's markers, and no field.
	marker string
}

// compile binds the names in derive to this plan's fields, and marks those that it takes.
// A name means a field, or else a variable, or else an earlier entry, or else a field that is spelled loosely.
func (p *plan) compile(entries []spec.Assignment, variables map[string]expr.Value, taken []bool) *Error {
	var earlier []string
	bind := func(field int) (expr.Binding, bool) {
		taken[field] = true
		index := p.operandFor(field)
		return expr.Binding{Type: p.operands[index].valueType, Index: len(fileVariables) + len(entries) + index}, true
	}
	scope := func(ref expr.Ref) (expr.Binding, bool) {
		if isMarker(ref) {
			p.operands = append(p.operands, operand{field: -1, marker: ref.Name})
			return expr.Binding{Index: len(fileVariables) + len(entries) + len(p.operands) - 1}, true
		}
		if field := names.Find(p.fields, ref.Name); field >= 0 && ref.Form != expr.Variable {
			return bind(field)
		}
		switch index := fileVariable(ref); {
		case index == 0:
			return expr.Binding{Type: expr.Int64}, true
		case index > 0:
			return expr.Binding{Type: expr.String, Index: index}, true
		}
		if value, known := variables[variableKey(ref)]; known && ref.Form != expr.Column {
			return expr.Binding{Type: value.Type(), Constant: &value}, true
		}
		if i := names.Find(earlier, ref.Name); i >= 0 && ref.Form != expr.Variable {
			return expr.Binding{Type: p.derive[i].Compiled.Type(), Index: p.derive[i].Target}, true
		}
		if field := names.Guess(p.fields, ref.Name); field >= 0 && ref.Form != expr.Variable {
			return bind(field)
		}
		return expr.Binding{}, false
	}
	for i, entry := range entries {
		compiled, err := expr.Compile(string(entry.Value), scope)
		if err != nil {
			return &Error{Column: entry.Name, Reason: fmt.Sprintf("derive %s: %v", entry.Value, err)}
		}
		earlier, p.derive = append(earlier, entry.Name), append(p.derive, DeriveEntry{entry.Name, compiled, len(fileVariables) + i})
	}
	return nil
}

func (p *plan) operandFor(field int) int {
	if index := slices.IndexFunc(p.operands, func(o operand) bool { return o.field == field }); index >= 0 {
		return index
	}
	o := operand{field: field, valueType: expr.String}
	if i := slices.IndexFunc(p.copied, func(out output) bool { return out.field == field }); i >= 0 {
		o.isCopied = true
		o.cell, o.valueType = p.copied[i].cell, p.copied[i].column.Type.OperandType()
	}
	p.operands = append(p.operands, o)
	return len(p.operands) - 1
}

// scopeFor returns the values that derive reads for one file, for one goroutine to use.
func (p *plan) scopeFor(f *files.File) ([]expr.Value, error) {
	if p == nil || len(p.derived) == 0 {
		return nil, nil
	}
	scope := []expr.Value{{}, expr.NewString(f.Path), expr.NewString(files.Base(f.Name)), expr.NewString(f.SourceSystem)}
	scope = append(scope, make([]expr.Value, len(p.derived))...)
	for _, o := range p.operands {
		var value expr.Value
		if o.marker != "" {
			var err error
			if value, err = marker(f.Markers, o.marker); err != nil {
				return nil, err
			}
		}
		scope = append(scope, value)
	}
	return scope, nil
}

func (p *plan) fillDerived(row []column.Cell, fields []record.Field, line int64, scope []expr.Value) (fault *Error) {
	scope[0] = expr.NewInt(line)
	operands := scope[len(fileVariables)+len(p.derived):]
	for i, o := range p.operands {
		if o.marker != "" {
			continue
		}
		if o.valueType == expr.String && (!o.isCopied || !row[o.cell].IsNull()) {
			operands[i] = FieldText(fields[o.field], p.nullValues)
		} else {
			operands[i], _ = row[o.cell].Value().Convert(o.valueType) // a NULL takes the type, and a whole NUMERIC becomes a Double
		}
	}
	p.derive.Run(scope, func(name string, cause error) bool {
		fault = &Error{Line: line, Column: name, Reason: cause.Error()}
		return false
	})
	for i := 0; fault == nil && i < len(p.derived); i++ {
		out := &p.derived[i]
		if err := out.converter.Set(&row[out.cell], scope[p.derive[i].Target]); err != nil {
			if fault = valueFault(err, line); out.column.Type.Kind == column.Decimal && scope[p.derive[i].Target].Type() == expr.Decimal {
				fault.Reason += "; if it has more places than are wanted, use ROUND"
			}
		}
	}
	return fault
}

// FieldText is a field that no column gives a type, as an expression sees it.
func FieldText(field record.Field, nullValues []string) expr.Value {
	text := string(field.Text)
	if !field.Quoted && (text == "" || slices.Contains(nullValues, text)) {
		return expr.Null(expr.String)
	}
	return expr.NewString(text)
}
