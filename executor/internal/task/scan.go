package task

import (
	"context"
	"errors"
	"fmt"

	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/flow"
	"github.com/workpile/workpile/executor/pile"
)

func (r *runner) scan(ctx context.Context, step *flow.Step) (flow.Output, error) {
	search, err := scanSearch(step)
	if err != nil {
		return flow.Output{}, err
	}
	task, done := r.pileTask(ctx, step)
	defer done()
	added, err := r.env.Piles.Scan(ctx, task, search)
	return flow.Output{Rows: added}, err
}

func scanSearch(step *flow.Step) (pile.Search, error) {
	keys, x := step.Task.Scan, &expander{step: step}
	_, store, err := openStore(step, keys.Store)
	search := pile.Search{
		Pile: x.public("pile", keys.Pile), Root: x.public("root", keys.Root), Exclude: x.publics("exclude", keys.Exclude),
		StoreURL: store.URL, Settle: keys.Settle, MinFiles: keys.MinFiles,
	}
	system := x.public("source_system", keys.SourceSystem)
	for i, pattern := range x.publics("files", keys.Files) {
		if pattern == "" {
			x.note("files", fmt.Errorf("%s is empty", keys.Files[i]))
		}
		search.Patterns = append(search.Patterns, files.Pattern{Glob: pattern, SourceSystem: system, Priority: keys.Priority})
	}
	return search, errors.Join(err, x.err)
}

func (r *runner) OpenPile(ctx context.Context, step *flow.Step) (flow.Pile, error) {
	name, err := step.Public("pile", step.Task.Foreach.Pile)
	if err != nil {
		return nil, err
	}
	_, store, err := openStore(step, step.Task.Foreach.Store)
	if err != nil {
		return nil, err
	}
	task, done := r.pileTask(ctx, step)
	defer done()
	loop, err := r.env.Piles.OpenLoop(ctx, task, name, store.URL, step.IsRepeatable() || step.Project().AreSafeToRepeat(step.Task.Foreach.Tasks))
	if err != nil {
		return nil, err
	}
	return pileLoop{loop}, nil
}

// A pileLoop is the flow.Pile of a foreach.
type pileLoop struct{ *pile.Loop }

func (p pileLoop) Claim(ctx context.Context) (*flow.Claim, error) {
	file, err := p.Next(ctx)
	if file == nil {
		return nil, err
	}
	return &flow.Claim{
		Path: file.Path,
		Key:  fmt.Sprint(file.TaskID, file.SizeBytes, file.ModifiedMS),
		// The loop's own context bounds the wait for a catalog that is away.
		Finish: func(_ context.Context, outcome error) error {
			if errors.Is(outcome, flow.ErrCanceled) {
				return file.HandBack(ctx)
			}
			return file.Finish(ctx, outcome)
		},
	}, nil
}
