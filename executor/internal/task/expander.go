package task

import (
	"cmp"
	"fmt"
	"iter"
	"strings"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/flow"
)

// An expander fills in a task's templates, and keeps the first fault with its key.
type expander struct {
	step *flow.Step
	err  error
}

func (x *expander) note(key string, err error) {
	if err != nil && x.err == nil {
		x.err = fmt.Errorf("%s: %w", key, err)
	}
}

func (x *expander) text(key string, source spec.Template) string {
	text, err := x.step.Text(source)
	x.note(key, err)
	return text
}

// public is text for a key that others will see.
func (x *expander) public(key string, source spec.Template) string {
	text, err := x.step.Public(key, source)
	x.err = cmp.Or(x.err, err)
	return text
}

func (x *expander) texts(key string, sources []spec.Template) (texts []string) {
	for _, source := range sources {
		texts = append(texts, x.text(key, source))
	}
	return texts
}

func (x *expander) publics(key string, sources []spec.Template) (texts []string) {
	for _, source := range sources {
		texts = append(texts, x.public(key, source))
	}
	return texts
}

// pieces divides a template into its text and its ${…}, which it marks.
func (x *expander) pieces(key string, source spec.Template) iter.Seq2[string, bool] {
	template, err := expr.CompileTemplate(string(source), nil)
	if x.note(key, err); err != nil {
		return func(func(string, bool) bool) {}
	}
	return template.Pieces()
}

// escaped passes the value of each ${…} through escape, with the text that comes before it.
func (x *expander) escaped(key string, source spec.Template, escape func(before, value string) (string, error)) string {
	var text strings.Builder
	for piece, isExpression := range x.pieces(key, source) {
		var err error
		if isExpression {
			piece, err = escape(text.String(), x.text(key, spec.Template(piece)))
		}
		x.note(key, err)
		text.WriteString(piece)
	}
	return text.String()
}
