package task

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/place"
	"github.com/workpile/workpile/executor/files"
	"github.com/workpile/workpile/executor/flow"
)

// loopSearch says where a foreach looks for files.
func loopSearch(step *flow.Step) (none files.Search, _ error) {
	loop, x := step.Task.Foreach, &expander{step: step}
	pattern, directory, exclude := x.public("files", loop.Files), x.public("directory", loop.Directory), x.publics("exclude", loop.Exclude)
	if x.err != nil {
		return none, x.err
	}
	root, _, err := openStore(step, loop.Store)
	search := files.Pattern{Glob: pattern}
	switch {
	case err != nil:
	case root.IsRemote() || place.IsURL(directory) || place.IsURL(pattern):
		if directory != "" && !place.IsURL(pattern) && !strings.HasPrefix(pattern, "/") {
			// The pattern may start with directories of its own, and with "..".
			below, rest := doublestar.SplitPattern(strings.ReplaceAll(pattern, `\`, "/"))
			search = files.Pattern{Directory: directory + "/" + below, Glob: rest}
		}
	case filepath.IsAbs(pattern): // a root holds all of its files, and a loop's directory need not
	case strings.HasPrefix(pattern, ".."):
		search.Glob = filepath.Join(directory, pattern)
	default:
		root, err = files.NewRoot(directory)
	}
	return files.Search{
		Root: root, Patterns: []files.Pattern{search}, Exclude: exclude,
		Recursive: loop.Recursive, IgnoreCase: loop.IgnoreCase, FollowLinks: true,
	}, err
}

// listFiles returns the full paths of the files that a foreach matches, in order.
func (r *runner) listFiles(ctx context.Context, step *flow.Step) (*expr.Rowset, error) {
	search, err := loopSearch(step)
	if err != nil {
		return nil, err
	}
	walker, err := files.NewWalker(ctx, search)
	if err != nil {
		return nil, err
	}
	var paths []string
	err = walker.Walk(ctx, func(f *files.File) error {
		paths = append(paths, f.Name)
		return nil
	})
	if files.Vanished(err) {
		step.Logf(flow.Warning, "The directory of %s does not exist.", walker)
		return &expr.Rowset{}, nil
	} else if err != nil {
		return nil, fmt.Errorf("list %s: %w", walker, err)
	}
	slices.Sort(paths)
	if search.IgnoreCase { // as Windows lists them
		slices.SortStableFunc(paths, func(a, b string) int { return strings.Compare(strings.ToUpper(a), strings.ToUpper(b)) })
	}
	list := &expr.Rowset{Columns: []string{"path"}}
	for _, name := range paths {
		list.Rows = append(list.Rows, []expr.Value{expr.NewString(name)})
	}
	if len(paths) == 0 {
		step.Logf(flow.Information, "No file matches %s.", walker)
	}
	return list, nil
}
