package flow

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
)

const (
	projectNamespace = "$Project"
	packageNamespace = "$Package"
	userNamespace    = "User"
	systemNamespace  = "System"
)

// A Scope holds the variables and parameters that a task sees. It is safe for concurrent use.
type Scope struct {
	run       *run
	pkg       *packageRun
	parent    *Scope
	variables []*variable
	// private holds a concurrent pass's own copies of outer variables.
	private map[*variable]*variable
	// node is set where a task's own scope begins; changed is then what it assigned outside.
	node    *node
	changed map[string]change
	event   *event
	closed  atomic.Bool
	// marksEmpty makes its evaluations show the empty parts of a text.
	marksEmpty bool
	// needsKnown makes them fail on a variable that is notYetKnown.
	needsKnown bool
}

type variable struct {
	name, namespace string
	typ             expr.Type
	sensitive       bool
	expression      spec.Expression
	// read gives a parameter's value, and reference is the env:NAME or file:PATH that it comes from.
	read      spec.Bound
	reference string
	value     expr.Value
	// hasEmptyPart says that `set` joined the value from one.
	hasEmptyPart bool
	// replayed is the tick of the restored change that the value comes from, if it does.
	replayed int64
	// notYetKnown says, in a survey, why the value is only a stand-in.
	notYetKnown error
}

func (s *Scope) inner() *Scope { return &Scope{run: s.run, pkg: s.pkg, parent: s} }

func (s *Scope) declare(variables []spec.Variable) error {
	for _, declared := range variables {
		v := &variable{
			name: declared.Name, namespace: userNamespace, typ: declared.Type.Expr(),
			sensitive: declared.Sensitive, expression: declared.Expression,
		}
		s.variables = append(s.variables, v)
		var err error
		if v.value, err = declared.Initial(); err != nil && v.expression == "" {
			return fmt.Errorf("%s: %w", v.name, err)
		}
		if declared.Default != nil {
			s.run.secrets.note(v.value)
			s.HidePassword(*declared.Default)
		}
	}
	return nil
}

// fit returns value as v would hold it.
func (s *Scope) fit(v *variable, value expr.Value) (expr.Value, error) {
	if v.sensitive {
		value = value.AsSensitive()
	}
	value, err := value.Convert(v.typ)
	if err != nil {
		return value, fmt.Errorf("%s: %w", v.name, err)
	}
	s.run.secrets.note(value)
	return value, nil
}

// find returns the variable that a name means here, and the scope that declares it.
func (s *Scope) find(namespace, name string) (*variable, *Scope) {
	for home := s; home != nil; home = home.parent {
		for _, v := range home.variables {
			if v.name == name && (namespace == "" || strings.EqualFold(namespace, v.namespace)) {
				return v, home
			}
		}
	}
	return nil, nil
}

// own returns the copy of v that is seen from here, and the scope that holds it.
func (s *Scope) own(v *variable, home *Scope) (*variable, *Scope) {
	for scope := s; scope != nil && scope != home; scope = scope.parent {
		if private := scope.private[v]; private != nil {
			return private, scope
		}
	}
	return v, home
}

func (s *Scope) privatize(name string) {
	v, _ := s.find("", name)
	if v == nil {
		return
	}
	if s.private == nil {
		s.private = map[*variable]*variable{}
	}
	s.private[v] = &variable{name: v.name, namespace: v.namespace, typ: v.typ, sensitive: v.sensitive}
}

// Has reports whether a name, in its exact case, means a variable, a parameter or a system variable.
func (s *Scope) Has(name string) bool {
	v, _ := s.find("", name)
	_, system := s.system(expr.Ref{Name: name})
	return v != nil || system
}

// Get returns the value of a variable, a parameter or a system variable.
func (s *Scope) Get(name string) (expr.Value, error) { return s.Lookup(expr.Ref{Name: name}) }

// Lookup is Get for a name in an expression.
func (s *Scope) Lookup(ref expr.Ref) (expr.Value, error) { return s.read(s, ref) }

// read returns the value, as seen from s, of what ref means in the scope where it was written.
func (s *Scope) read(written *Scope, ref expr.Ref) (expr.Value, error) {
	v, home := written.find(ref.Namespace, ref.Name)
	switch {
	case v == nil:
		if value, ok := s.system(ref); ok {
			return value, nil
		}
		return expr.Value{}, fmt.Errorf("no variable or parameter is named %s", ref.Name)
	case s.needsKnown && v.notYetKnown != nil:
		return expr.Value{}, v.notYetKnown
	case v.read != nil:
		value, err := v.read()
		if err != nil {
			return value, err
		}
		return s.fit(v, value)
	case v.expression != "":
		value, err := compute(s, home, v.expression, expr.Compile)
		if err != nil {
			return value, fmt.Errorf("%s: %w", v.name, err)
		}
		return s.fit(v, value)
	}
	v, _ = s.own(v, home)
	s.run.variables.Lock()
	defer s.run.variables.Unlock()
	if s.marksEmpty && v.hasEmptyPart && !v.value.Sensitive() {
		return expr.NewString(v.value.Text() + expr.EmptyMark), nil
	}
	return v.value, nil
}

// Set assigns a variable, converting the value to its type.
func (s *Scope) Set(name string, value expr.Value) error { return s.set(name, value, false) }

func (s *Scope) set(name string, value expr.Value, hasEmptyPart bool) error {
	if s.closed.Load() {
		return errAbandoned
	}
	v, home := s.find(userNamespace, name)
	if v == nil || v.expression != "" {
		return fmt.Errorf("%s is not a variable that can be assigned", name)
	}
	value, err := s.fit(v, value)
	if err != nil {
		return err
	}
	s.run.variables.Lock()
	defer s.run.variables.Unlock()
	s.store(v, home, change{Name: v.name, Value: value, HasEmptyPart: hasEmptyPart && v.typ == expr.String, Tick: s.run.clock.Add(1)}, 0)
	return nil
}

// store sets v, and notes the change in every task between here and where v is held.
func (s *Scope) store(v *variable, home *Scope, c change, replayed int64) {
	v, home = s.own(v, home)
	if replayed != 0 && replayed < v.replayed {
		return // Concurrent tasks are restored in any order, and the last assignment must win.
	}
	v.value, v.hasEmptyPart, v.replayed = c.Value, c.HasEmptyPart, replayed
	for scope := s; scope != home; scope = scope.parent {
		if scope.node != nil {
			if scope.changed == nil {
				scope.changed = map[string]change{}
			}
			scope.changed[c.Name] = c
		}
	}
}

// replay makes the assignments of a restored task.
func (s *Scope) replay(changes []change) {
	s.run.variables.Lock()
	defer s.run.variables.Unlock()
	for _, c := range changes {
		if v, home := s.find(userNamespace, c.Name); v != nil {
			s.run.secrets.note(c.Value)
			s.store(v, home, c, c.Tick)
		}
	}
}

func (s *Scope) changes() []change {
	s.run.variables.Lock()
	defer s.run.variables.Unlock()
	return slices.Collect(maps.Values(s.changed))
}

func (s *Scope) assign(assignments []spec.Assignment) error {
	s.run.assigning.Lock()
	defer s.run.assigning.Unlock()
	for _, assignment := range assignments {
		value, err := s.Eval(assignment.Value)
		if err != nil {
			return fmt.Errorf("%s: %w", assignment.Name, err)
		}
		var marked expr.Value
		if value.Type() == expr.String {
			marked, _ = s.marking().Eval(assignment.Value) // it has just been evaluated
		}
		if err := s.set(assignment.Name, value, strings.Contains(marked.Text(), expr.EmptyMark)); err != nil {
			return err
		}
	}
	return nil
}
