package flow

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/place"
	"github.com/workpile/workpile/catalog/spec"
)

// pass returns the graph of a loop's pass, which identity tells from the others and name shows in paths.
func (n *node) pass(scope *Scope, name, identity string) *graph {
	g := n.body(scope)
	g.place.Key = deriveKey(n.Key, identity)
	g.place.ExecutionPath += "[" + name + "]"
	return g
}

// goesOn reports whether a loop may start another pass.
func (n *node) goesOn(sofar outcome) bool {
	sofar.errors += n.handlers.total().errors
	return sofar.result != Canceled && !n.overLimit(sofar)
}

func (n *node) while(ctx context.Context) (outcome, error) {
	loop, total := n.task.While, outcome{}
	defer n.rewind()()
	if err := n.scope.assign(loop.Init); err != nil {
		return total, fmt.Errorf("init: %w", err)
	}
	for number := 1; ctx.Err() == nil; number++ {
		if again, err := n.scope.test(loop.Condition, false); err != nil {
			return total, fmt.Errorf("condition: %w", err)
		} else if !again {
			return total, nil
		} else if number > loop.MaxPasses {
			return total, fmt.Errorf("the condition still holds after %d passes; if so many are meant, raise max_passes", loop.MaxPasses)
		} else if total.passes >= max(loop.MaxPasses, n.pkg.NestedPasses) {
			return total, fmt.Errorf("the condition still holds after %d passes of this loop and those inside it; if so many are meant, set max_passes above that", total.passes)
		}
		total.passes++
		total.add(n.pass(n.scope, strconv.Itoa(number), strconv.Itoa(number)).run(ctx))
		if !n.goesOn(total) {
			return total, nil
		}
		if err := n.scope.assign(loop.Step); err != nil {
			return total, fmt.Errorf("step: %w", err)
		}
	}
	return total, ctx.Err()
}

// An element is what one pass of a foreach works on.
type element struct {
	columns  []string
	row      []expr.Value
	identity string
	finish   func(context.Context, error) error // of a pile's claim
}

// A source returns a loop's next element, or nil after the last.
type source func() (*element, error)

func (n *node) foreach(ctx context.Context) (outcome, error) {
	step := n.step(n.attempts)
	if n.task.Foreach.Pile != "" {
		pile, err := guard(ctx, step, func() (Pile, error) { return n.pkg.runner.OpenPile(ctx, step) })
		if err != nil {
			return outcome{}, err
		}
		total, err := n.passes(ctx, pileSource(ctx, step, pile))
		return total, errors.Join(err, pile.Close(ctx))
	}
	var err error
	if n.elements, err = n.list(ctx, step); err != nil {
		return outcome{}, err
	}
	return n.passes(ctx, listSource(n.elements))
}

func (n *node) list(ctx context.Context, step *Step) (*expr.Rowset, error) {
	if saved := n.checkpoint(); saved != nil && saved.Elements != nil {
		return saved.Elements, nil
	}
	loop := n.task.Foreach
	switch {
	case loop.Files != "", loop.Query != "":
		return n.listAnew(ctx, step)
	case loop.Rowset != "":
		value, err := n.scope.Get(loop.Rowset)
		if rows := value.Rowset(); rows != nil {
			return rows, nil
		}
		return &expr.Rowset{}, err
	}
	list := &expr.Rowset{}
	for _, item := range loop.Items {
		value, err := n.scope.Expand(item)
		if err != nil {
			return nil, fmt.Errorf("items: %w", err)
		}
		list.Rows = append(list.Rows, []expr.Value{value})
		if strings.Contains(n.scope.Marked(item), expr.EmptyMark) {
			n.itemsWithEmptyPart = append(n.itemsWithEmptyPart, value.Text())
		}
	}
	return list, nil
}

// listSource identifies rows by their values, so that a resumed loop knows them in any order.
func listSource(list *expr.Rowset) source {
	rows := list.Rows
	return func() (*element, error) {
		if len(rows) == 0 {
			return nil, nil
		}
		row := rows[0]
		rows = rows[1:]
		return &element{columns: list.Columns, row: row, identity: rowIdentity(row)}, nil
	}
}

func rowIdentity(row []expr.Value) string {
	texts := make([]string, len(row))
	for i, value := range row {
		if !value.IsNull() {
			texts[i] = "=" + value.Text()
		}
	}
	return deriveKey("", texts...)
}

func pileSource(ctx context.Context, step *Step, pile Pile) source {
	return func() (*element, error) {
		claim, err := guard(ctx, step, func() (*Claim, error) { return pile.Claim(ctx) })
		if claim == nil || err != nil {
			return nil, err
		}
		row := []expr.Value{expr.NewString(claim.Path)}
		return &element{row: row, identity: deriveKey("", claim.Path, claim.Key), finish: claim.Finish}, nil
	}
}

// passes runs a pass for each element, max_concurrent at once.
func (n *node) passes(ctx context.Context, next source) (outcome, error) {
	var (
		total    tally
		running  sync.WaitGroup
		places   = make(chan struct{}, n.pkg.limit(n.task.Foreach.MaxConcurrent))
		problems = make(chan error, 1)
		seen     = map[string]int{} // equal elements each get a pass
		names    = passNames{}
	)
	report := func(err error) {
		if err != nil {
			select {
			case problems <- err:
			default:
			}
		}
	}
	for number := 1; ; number++ {
		places <- struct{}{}
		report(ctx.Err())
		if len(problems) > 0 || !n.goesOn(total.total()) {
			break
		}
		e, err := next()
		if e == nil {
			report(err)
			break
		}
		seen[e.identity]++
		e.identity += strconv.Itoa(seen[e.identity])
		name := names.unique(n.itemName(e), number)
		running.Go(func() {
			result, err := n.runPass(ctx, name, e)
			result.passes++
			total.add(result)
			report(err)
			<-places
		})
	}
	running.Wait()
	close(problems)
	return total.total(), <-problems
}

func (n *node) runPass(ctx context.Context, name string, e *element) (outcome, error) {
	var result outcome
	scope, err := n.passScope(e)
	if err == nil {
		result = n.pass(scope, name, e.identity).run(ctx)
	}
	if e.finish == nil {
		return result, err
	}
	var verdict error
	switch {
	case err != nil:
		verdict = &Failure{Path: n.ExecutionPath, Message: scope.Scrub(err.Error()), Count: 1}
	case result.result == Canceled:
		verdict = ErrCanceled
	case result.errors > 0:
		verdict = result.failure()
	}
	return result, errors.Join(err, e.finish(context.WithoutCancel(ctx), verdict))
}

// passScope declares the item and assigns `into`.
func (n *node) passScope(e *element) (*Scope, error) {
	loop, scope, row := n.task.Foreach, n.scope.inner(), e.row
	if loop.Files != "" || loop.Pile != "" {
		row = []expr.Value{fileItem(row[0], loop.NameForm)}
	}
	item := &variable{name: loop.Item, namespace: userNamespace, typ: expr.String}
	item.hasEmptyPart = slices.Contains(n.itemsWithEmptyPart, row[0].Text())
	scope.variables = []*variable{item}
	var err error
	if item.value, err = scope.fit(item, row[0]); err != nil {
		return scope, err
	}
	if loop.MaxConcurrent != 1 {
		for _, mapping := range loop.Into {
			scope.privatize(mapping.Target)
		}
	}
	return scope, scope.SetRow(loop.Into, e.columns, row)
}

func fileItem(path expr.Value, form string) expr.Value {
	if form != "name" && form != "stem" {
		return path
	}
	name := filepath.Base(path.Text())
	if url := path.Text(); place.IsURL(url) { // in which a backslash divides nothing
		name = url[strings.LastIndexByte(url, '/')+1:]
	}
	if form == "stem" {
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	return expr.NewString(name)
}

// SetRow assigns variables from the columns of a row.
func (s *Scope) SetRow(into []spec.Mapping, columns []string, row []expr.Value) error {
	for _, mapping := range into {
		source, index := mapping.Source, mapping.Source.Position-1
		if source.Position == 0 {
			index = slices.IndexFunc(columns, func(name string) bool { return strings.EqualFold(name, source.Name) })
			if index < 0 {
				return fmt.Errorf("into %s: no column is named %q among %q", mapping.Target, source.Name, columns)
			}
		}
		if index >= len(row) {
			return fmt.Errorf("into %s: column %d is wanted, but the row has %d", mapping.Target, index+1, len(row))
		}
		if err := s.Set(mapping.Target, row[index]); err != nil {
			return err
		}
	}
	return nil
}
