package dataflow

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/workpile/workpile/catalog/connect"
	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/database"
	"github.com/workpile/workpile/executor/flow"
)

// A Binder gives the @names of a statement their values, as parameters.
type Binder struct {
	engine connect.Engine
	// given holds the values of `parameters`, by lower-case name.
	given     map[string]expr.Value
	variables *flow.Scope
	outputs   []output
}

type output struct {
	spec   spec.Output
	holder any // a pointer to one of sql's Null types, or to []byte
	used   bool
}

// NewBinder evaluates `parameters`. Without that key, variables serve.
func NewBinder(step *flow.Step, engine connect.Engine, parameters []spec.Assignment) (*Binder, error) {
	if parameters == nil {
		return &Binder{engine: engine, variables: step.Scope}, nil
	}
	b := &Binder{engine: engine, given: map[string]expr.Value{}}
	for _, parameter := range parameters {
		value, err := step.Eval(parameter.Value)
		if err != nil {
			return nil, fmt.Errorf("parameter %s: %w", parameter.Name, err)
		}
		b.give(parameter.Name, value)
	}
	return b, nil
}

func (b *Binder) give(name string, value expr.Value) {
	b.given[strings.ToLower(strings.TrimPrefix(name, "@"))] = value
}

// Bind returns a batch as it is to be sent, with its arguments. No value enters the text.
func (b *Binder) Bind(batch string) (string, []any, error) {
	if _, numbered := b.given["p1"]; numbered {
		batch = spec.ReplaceMarkers(batch, func(n int) string { return fmt.Sprint("@p", n) })
	}
	var args []any
	var declarations strings.Builder
	for _, name := range database.Parameters(b.engine, batch) {
		if at := slices.IndexFunc(b.outputs, func(out output) bool { return strings.EqualFold(out.spec.Parameter, name) }); at >= 0 {
			out := &b.outputs[at]
			args, out.used = append(args, sql.Named(name, sql.Out{Dest: out.holder})), true
			continue
		}
		value, found := b.given[strings.ToLower(name)]
		if b.variables != nil && b.variables.Has(name) {
			var err error
			if value, err = b.variables.Get(name); err != nil {
				return "", nil, err
			}
		} else if !found {
			continue // a procedure's own parameter, or else the server will say what is missing
		}
		arg, err := database.Argument(b.engine, value)
		if err != nil {
			return "", nil, fmt.Errorf("@%s: %w", name, err)
		}
		if value.Type() == expr.Decimal && b.engine == connect.SQLServer {
			// The driver sends a decimal as text, with which arithmetic fails.
			_, fraction, _ := strings.Cut(value.Text(), ".")
			fmt.Fprintf(&declarations, "DECLARE @%[1]s decimal(38,%[2]d) = @%[1]s__text; ", name, len(fraction))
			name += "__text"
		}
		args = append(args, sql.Named(name, arg))
	}
	return declarations.String() + batch, args, nil
}

// AddOutputs binds output parameters, which start with their variables' values.
func (b *Binder) AddOutputs(step *flow.Step, outputs []spec.Output) error {
	if len(outputs) > 0 && b.engine != connect.SQLServer {
		return errors.New("outputs: only SQL Server has output parameters; select the values and use `into`")
	}
	for _, wanted := range outputs {
		value, err := step.Get(wanted.Variable)
		if err != nil {
			return err
		}
		start, err := value.Driver()
		out := output{spec: wanted}
		if err == nil {
			out.holder, err = newHolder(value.Type(), start)
		}
		if err != nil {
			return fmt.Errorf("outputs: %s: %w", wanted.Variable, err)
		}
		b.outputs = append(b.outputs, out)
	}
	return nil
}

// newHolder returns a pointer through which an output parameter starts with a value and gets another.
func newHolder(kind expr.Type, start any) (any, error) {
	if kind == expr.Bytes {
		bytes, _ := start.([]byte)
		return &bytes, nil
	}
	holder := reflect.New(reflect.TypeOf(database.TypedNull(kind))).Interface()
	return holder, holder.(sql.Scanner).Scan(start)
}

// AssignOutputs gives the variables what the statement left in them.
func (b *Binder) AssignOutputs(step *flow.Step) error {
	for _, out := range b.outputs {
		if !out.used {
			return fmt.Errorf("outputs: the statement does not use @%s, or declares it", out.spec.Parameter)
		}
		raw, err := driver.DefaultParameterConverter.ConvertValue(out.holder)
		if err != nil {
			return err
		}
		declared := ""
		if _, isTime := out.holder.(*sql.NullTime); isTime {
			declared = "DATETIMEOFFSET"
		}
		value, err := expr.FromDriver(raw, declared)
		if err == nil {
			err = step.Set(out.spec.Variable, value)
		}
		if err != nil {
			return fmt.Errorf("outputs: %w", err)
		}
	}
	return nil
}
