// Package flow runs one package's graph: constraints, containers, loops,
// handlers and variables. It knows no database. A Runner does each task's work,
// and a Journal records outcomes so that a later run can resume.
package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
)

// MaxDepth is how deeply packages may run packages.
const MaxDepth = 32

const (
	defaultGrace        = 10 * time.Second
	defaultNestedPasses = 1_000_000
)

// ErrCanceled is in the error of a run whose context ended before the package did.
var ErrCanceled = errors.New("canceled")

// A Failure is the error of a package that ran and failed. Its message is free of sensitive values.
type Failure struct {
	// Path is the execution path of the first task that failed.
	Path    string
	Message string
	// Count is how many tasks failed.
	Count int
}

func (f *Failure) Error() string {
	if f.Count > 1 {
		return fmt.Sprintf("%s: %s (%d tasks failed)", f.Path, f.Message, f.Count)
	}
	return f.Path + ": " + f.Message
}

// An Execution says what to run.
type Execution struct {
	// ID is the execution_id.
	ID      int64
	Project *spec.Project
	Package *spec.Package
	// Parameters are the values given, as spec.Project.Bind takes them.
	Parameters map[string]string
	// Tick is System::ScheduledTime, by its own wall clock. The default is the start of the run.
	Tick time.Time
	// Depth is how many packages lie above this one.
	Depth int
	// Cores is the number of logical cores, for limits of -1. The default is GOMAXPROCS.
	Cores int
	// Grace is how long a step may take to return once it is told to stop. After that it is
	// abandoned. The default is 10 seconds.
	Grace time.Duration
	// NestedPasses ends a while that has made so many with the loops inside it, unless its max_passes is more. The default is a million.
	NestedPasses int
	Journal      Journal
	// Succeeded, if set, gets what the steps left once the package has succeeded. Its error is Run's.
	Succeeded func([]Left) error
	// Claim numbers this run among those that share the journal. What commenced before AskedClaim may be repeated.
	Claim, AskedClaim int
	// Lineage, if set, gives a text that is the same in every claim of this run, even from a restored catalog, and in no other run.
	Lineage func(context.Context) (string, error)
	// Overtime ends when the steps that outlast a shutdown must stop too. By default they have none.
	Overtime context.Context
}

// A Runner does the work of every task that is not set, fail or a container.
// Its methods are called concurrently, and must return soon after their context ends.
type Runner interface {
	// Run makes one attempt at a step. The output counts even with an error, as when some files loaded.
	Run(ctx context.Context, step *Step) (Output, error)
	// List returns the elements of a foreach over files or a query. A file is a row of one column.
	List(ctx context.Context, step *Step) (*expr.Rowset, error)
	// OpenPile starts a foreach over a pile.
	OpenPile(ctx context.Context, step *Step) (Pile, error)
	// Stale reports whether the effect of a step that succeeded earlier, and left this state, has
	// been undone by someone else. If so, the step and every task after it are repeated.
	Stale(ctx context.Context, step *Step, state []byte) (bool, error)
}

// Output is what a step leaves behind.
type Output struct {
	Rows int64
	// State is small, and is journalled. A step that returns any is subject to Runner.Stale, and
	// whenever it runs again, so do the tasks after it.
	State []byte
	// HasGap says that a child execution succeeded without all of its tasks.
	HasGap bool
}

// A Pile hands out the files of a foreach.
type Pile interface {
	// Claim takes the next pending file, or returns nil when none is left.
	// Calls do not overlap each other, but may overlap Claim.Finish.
	Claim(ctx context.Context) (*Claim, error)
	// Close is called once, after every claim has been finished.
	Close(ctx context.Context) error
}

// A Claim is one file taken from a Pile.
type Claim struct {
	Path string
	// Key identifies the work: a pass resumes an earlier one with the same key.
	Key string
	// Finish reports the pass's outcome: nil, ErrCanceled if the file should go back, or a *Failure.
	// Its context is never canceled.
	Finish func(ctx context.Context, outcome error) error
}

// Run runs a package, repeating nothing that the journal shows to have succeeded. It returns nil, a
// *Failure, or an error that holds ErrCanceled and the context's cause. Any other error is ErrRepeat, from the
// journal, or about a parameter.
func Run(ctx context.Context, execution Execution, runner Runner) error {
	execution.Cores = cmp.Or(execution.Cores, runtime.GOMAXPROCS(0))
	execution.Grace = cmp.Or(execution.Grace, defaultGrace)
	execution.NestedPasses = cmp.Or(execution.NestedPasses, defaultNestedPasses)
	execution.Tick = cmp.Or(execution.Tick, time.Now())
	execution.Overtime = cmp.Or(execution.Overtime, ctx)
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)

	r := &run{Execution: execution, runner: runner, abort: abort}
	if err := r.restore(ctx); err != nil {
		return err
	}
	given := make(map[string]expr.Value, len(execution.Parameters))
	for name, text := range execution.Parameters {
		given[name] = expr.NewString(text)
	}
	root, err := r.packageNode(nil, execution.Package, given)
	if err != nil {
		return err
	}
	err = root.execute(ctx, nil).err(ctx)
	if broken := r.broken.Load(); broken != nil {
		return *broken
	}
	if err == nil && execution.Succeeded != nil {
		return execution.Succeeded(r.allLeft())
	}
	return err
}

// run is what an execution's package and its in-process children share.
type run struct {
	Execution
	runner  Runner
	secrets secrets
	// isSurvey says that no task runs.
	isSurvey bool
	// clock orders checkpoints and assignments, across all attempts of the execution.
	clock       atomic.Int64
	checkpoints sync.Map // key to *checkpoint
	left        sync.Map // key to *Left
	progresses  sync.Map // work key to *progress
	rewinds     sync.Map // work key of a while to the changes that undo its last attempt
	traced      sync.Map // key to the *checkpoint of an earlier claim that has a trace, until its task takes it
	compiled    sync.Map // spec.Expression or spec.Template to its compiled form
	// variables guards the value of every variable. assigning makes a list of assignments
	// atomic, so that concurrent passes can count.
	variables sync.Mutex
	assigning sync.Mutex

	abort  context.CancelCauseFunc
	broken atomic.Pointer[error]
}

// stopOn ends the run if the journal failed: work that cannot be recorded must not go on.
func (r *run) stopOn(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		r.stop(fmt.Errorf("write journal: %w", err))
	}
}

func (r *run) stop(err error) {
	r.broken.CompareAndSwap(nil, &err)
	r.abort(err)
}

// limit returns the number that a concurrency setting stands for.
func (r *run) limit(setting int) int {
	if setting < 1 {
		return r.Cores + 2
	}
	return setting
}

// packageRun is one run of one package.
type packageRun struct {
	*run
	spec    *spec.Package
	depth   int
	permits chan struct{} // max_concurrent_executables
	started time.Time
	guid    string
	// scope holds the package's variables, and project the project's parameters.
	scope, project *Scope
	// inherited holds the values given to the project's parameters, for children.
	inherited map[string]expr.Value
	// ownLeft is the part of left that its own steps left.
	ownLeft sync.Map
}

// packageNode returns a package as a group. caller is the task that runs it in process, if any.
func (r *run) packageNode(caller *node, pkg *spec.Package, given map[string]expr.Value) (*node, error) {
	p := &packageRun{
		run: r, spec: pkg, depth: r.Depth, started: time.Now(), guid: braced(uuid.New()),
		permits: make(chan struct{}, r.limit(pkg.MaxConcurrentExecutables)),
	}
	n := &node{
		pkg: p,
		task: &spec.Task{
			Name: pkg.Name, MaxErrors: pkg.MaxErrors, Variables: pkg.Variables,
			Handlers: pkg.Handlers, Group: &spec.Group{Tasks: pkg.Tasks},
		},
		Place: Place{Package: pkg.Name, Name: pkg.Name, Kind: KindRoot, PackagePath: `\Package`, ExecutionPath: `\` + pkg.Name},
	}
	if caller != nil {
		p.depth = caller.pkg.depth + 1
		n.ExecutionPath = caller.ExecutionPath + n.ExecutionPath
		n.ParentKey, n.basis, n.remember = caller.Key, caller.basis, caller.remembersChildren()
		n.repeatable, n.round = caller.repeatable, caller.innerRound()
	}
	if p.depth > MaxDepth {
		return nil, fmt.Errorf("packages are nested more than %d deep", MaxDepth)
	}
	n.Key = deriveKey(n.ParentKey, pkg.Name)
	var err error
	n.outer, err = p.bind(given)
	return n, err
}
