package task

import (
	"context"
	"errors"
	"fmt"

	"github.com/workpile/workpile/catalog/spec"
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
	keys := step.Task.Scan
	name, badName := step.Public("pile", keys.Pile)
	root, badRoot := step.Public("root", keys.Root)
	system, badSystem := step.Public("source_system", keys.SourceSystem)
	exclude, badExclude := excluded(step, keys.Exclude)
	_, store, badStore := openStore(step, keys.Store)
	if err := errors.Join(badStore, badName, badRoot, badSystem, badExclude); err != nil {
		return pile.Search{}, err
	}
	search := pile.Search{Pile: name, Root: root, StoreURL: store.URL, Exclude: exclude, Settle: keys.Settle, MinFiles: keys.MinFiles}
	for _, source := range keys.Files {
		pattern, err := step.Public("files", source)
		if err != nil {
			return pile.Search{}, err
		} else if pattern == "" {
			return pile.Search{}, fmt.Errorf("files: %s is empty", source)
		}
		search.Patterns = append(search.Patterns, files.Pattern{Glob: pattern, SourceSystem: system, Priority: keys.Priority})
	}
	return search, nil
}

func excluded(step *flow.Step, templates []spec.Template) (patterns []string, err error) {
	patterns = make([]string, len(templates))
	for i := 0; err == nil && i < len(templates); i++ {
		patterns[i], err = step.Public("exclude", templates[i])
	}
	return patterns, err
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
