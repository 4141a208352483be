package flow_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/flow"
	"github.com/workpile/workpile/executor/internal/flowtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A harness is a flow.Runner for packages in which `do: TEXT` is a step. A step notes its expanded
// text, and fails if that is among the broken ones. A second run resumes the first.
type harness struct {
	t         testing.TB
	journal   *flowtest.Journal
	execution flow.Execution

	broken []string
	// hook runs in place of a step's work.
	hook func(ctx context.Context, step *flow.Step, text string) error
	// unasked makes each run a resume, and not a retry.
	unasked bool
	stale   bool
	list    []string
	pile    *memoryPile

	mu  sync.Mutex
	did []string
}

func newHarness(t testing.TB, main string, more ...string) *harness {
	t.Helper()
	steps := strings.NewReplacer("do: ", "process: {command: [x]}, description: ")
	for i := range more {
		more[i] = steps.Replace(more[i])
	}
	h := &harness{t: t, journal: &flowtest.Journal{}}
	h.execution = flowtest.Execution(t, h.journal, steps.Replace(main), more...)
	return h
}

func (h *harness) Run(ctx context.Context, step *flow.Step) (flow.Output, error) {
	if child := step.Task.Package; child != nil {
		return flow.Output{}, runChild(ctx, step, child)
	}
	text, err := step.Text(spec.Template(step.Task.Description))
	if err != nil {
		return flow.Output{}, err
	}
	if !strings.HasPrefix(text, "stage") && !strings.HasPrefix(text, "safe") && !step.IsRepeatable() {
		var done func()
		if ctx, done, err = step.Commence(ctx); err != nil {
			return flow.Output{}, err
		}
		defer done()
	}
	h.mu.Lock()
	h.did = append(h.did, text)
	h.mu.Unlock()
	if slices.Contains(h.broken, text) {
		err = errors.New(text + " broke")
	} else if h.hook != nil {
		err = h.hook(ctx, step, text)
	}
	if strings.HasPrefix(text, "stage") {
		return flow.Output{Rows: 7, State: []byte(text)}, err
	}
	return flow.Output{}, err
}

func runChild(ctx context.Context, step *flow.Step, child *spec.Child) error {
	name, _ := step.Text(child.Name)
	pkg, err := step.Project().Package(name)
	if err != nil {
		return err
	}
	arguments, err := step.Arguments(pkg)
	if err != nil {
		return err
	}
	return step.RunPackage(ctx, pkg, arguments)
}

func (h *harness) List(context.Context, *flow.Step) (*expr.Rowset, error) {
	list := &expr.Rowset{Columns: []string{"Name", "Length"}}
	for _, item := range h.list {
		list.Rows = append(list.Rows, []expr.Value{expr.NewString(item), expr.NewInt(int64(len(item)))})
	}
	return list, nil
}

func (h *harness) OpenPile(context.Context, *flow.Step) (flow.Pile, error) { return h.pile, nil }

func (h *harness) Stale(context.Context, *flow.Step, []byte) (bool, error) { return h.stale, nil }

func (h *harness) run(ctx context.Context) error {
	h.did = nil
	if h.execution.Claim++; !h.unasked {
		h.execution.AskedClaim = h.execution.Claim
	}
	return flow.Run(ctx, h.execution, h)
}

// expect runs the package with these steps broken. It checks that the package's error holds message,
// or that there is none, and which steps ran. Their order matters unless they are divided by commas.
func (h *harness) expect(steps, message string, broken ...string) {
	h.t.Helper()
	h.broken = broken
	err := h.run(flowtest.Context(h.t))
	var failure *flow.Failure
	if (message == "" && err != nil) || (message != "" && (!errors.As(err, &failure) || !strings.Contains(err.Error(), message))) {
		h.t.Errorf("error is %v, want %q", err, message)
	}
	got := strings.Join(h.did, " ")
	if strings.Contains(steps, ",") {
		got = strings.Join(slices.Sorted(slices.Values(h.did)), ",")
	}
	if got != steps {
		h.t.Errorf("ran %q, want %q", got, steps)
	}
	if len(h.journal.Started) != len(h.journal.Ended) {
		h.t.Errorf("%d tasks started and %d ended", len(h.journal.Started), len(h.journal.Ended))
	}
}

type memoryPile struct {
	pending  []string
	outcomes sync.Map
	closed   bool
}

func (p *memoryPile) Claim(context.Context) (*flow.Claim, error) {
	if len(p.pending) == 0 {
		return nil, nil
	}
	path := p.pending[0]
	p.pending = p.pending[1:]
	return &flow.Claim{Path: path, Finish: func(ctx context.Context, outcome error) error {
		p.outcomes.Store(path, outcome)
		return ctx.Err()
	}}, nil
}

func (p *memoryPile) Close(context.Context) error {
	p.closed = true
	return nil
}
