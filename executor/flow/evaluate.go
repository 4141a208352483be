package flow

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
)

// Eval evaluates an expression.
func (s *Scope) Eval(source spec.Expression) (expr.Value, error) {
	return compute(s, s, source, expr.Compile)
}

// Expand evaluates a template. A sole ${...} keeps its type, and may be NULL.
func (s *Scope) Expand(source spec.Template) (expr.Value, error) {
	if !strings.Contains(string(source), "${") {
		return expr.NewString(string(source)), nil
	}
	return compute(s.forText(), s, source, expr.CompileTemplate)
}

// Text evaluates a template as text, which may be sensitive. NULL is an error.
func (s *Scope) Text(source spec.Template) (string, error) {
	value, err := s.Expand(source)
	if err == nil && value.IsNull() {
		err = fmt.Errorf("%s is NULL", source)
	}
	return value.Text(), err
}

// Marked returns a template's text with expr.EmptyMark for each empty part, also of the variables that it reads.
// It returns nothing for a template that cannot be evaluated.
func (s *Scope) Marked(source spec.Template) string {
	text, _ := s.marking().Text(source)
	return text
}

func (s *Scope) marking() *Scope {
	marking := s.inner()
	marking.marksEmpty = true
	return marking
}

// A Connection is a spec.Connection with its URL expanded.
type Connection = spec.Resolved

// Connection resolves a connection of the package, or else of the project.
func (s *Scope) Connection(name string) (Connection, error) {
	connection, err := s.run.Project.Resolve(s.pkg.spec, name, nil, func(ref expr.Ref) (expr.Value, error) { return s.forText().read(s.pkg.scope, ref) })
	if s.HidePassword(connection.URL); connection.IsSensitive {
		s.Hide(connection.URL)
	}
	return connection, err
}

// Holds evaluates a condition. An empty one is false.
func (s *Scope) Holds(source spec.Expression) (bool, error) { return s.test(source, false) }

// test evaluates a condition, which is absent if it is empty.
func (s *Scope) test(source spec.Expression, absent bool) (bool, error) {
	if source == "" {
		return absent, nil
	}
	value, err := s.Eval(source)
	if err == nil && (value.IsNull() || value.Type() != expr.Bool) {
		err = fmt.Errorf("%s is %s, which is neither true nor false", source, value)
	}
	return value.Bool(), err
}

type evaluator interface {
	Eval(expr.Lookup) (expr.Value, error)
	EvalMarked(expr.Lookup) (expr.Value, error)
}

// compute evaluates source, compiling it once for the whole run.
func compute[S ~string, E evaluator](s, written *Scope, source S, compile func(string, expr.Scope) (E, error)) (expr.Value, error) {
	compiled, ok := s.run.compiled.Load(source)
	if !ok {
		fresh, err := compile(string(source), nil)
		if err != nil {
			return expr.Value{}, err
		}
		compiled, _ = s.run.compiled.LoadOrStore(source, fresh)
	}
	var unreadable error
	eval := compiled.(E).Eval
	if s.marksEmpty {
		eval = compiled.(E).EvalMarked
	}
	value, err := eval(func(ref expr.Ref) (expr.Value, bool) {
		value, err := s.read(written, ref)
		unreadable = cmp.Or(unreadable, err)
		return value, err == nil
	})
	s.run.secrets.note(value)
	return value, cmp.Or(unreadable, err)
}

// Public expands a template whose text others will see.
func (s *Scope) Public(key string, source spec.Template) (string, error) {
	value, err := s.Expand(source)
	switch {
	case err != nil:
		return "", fmt.Errorf("%s: %w", key, err)
	case value.IsNull():
		return "", fmt.Errorf("%s: %s is NULL", key, source)
	case value.Sensitive():
		return "", fmt.Errorf("%s: %s %w", key, source, ErrSensitive)
	}
	return value.Text(), nil
}

// ErrSensitive is why Public refuses a value.
var ErrSensitive = errors.New("is sensitive, and others could read it there")
