package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/executor/flow"
	"github.com/workpile/workpile/executor/internal/cmdline"
	"github.com/workpile/workpile/executor/internal/proctree"
)

func (r *runner) process(ctx context.Context, step *flow.Step) error {
	task := step.Task.Process
	cmd, err := command(ctx, step)
	if err != nil {
		return err
	}
	stdout, stderr := &capture{}, &capture{}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	err = proctree.Run(cmd)
	if task.Stdout == "" && stdout.text() != "" {
		step.Logf(flow.Information, "%s", stdout.text())
	}
	if task.Stderr == "" && stderr.text() != "" {
		step.Logf(flow.Warning, "%s", stderr.text())
	}
	var exit *exec.ExitError
	if err != nil && (!errors.As(err, &exit) || !exit.Exited() || ctx.Err() != nil) {
		return fmt.Errorf("run %s: %w", cmd.Args[0], err)
	}

	// Windows has unsigned codes, which SSIS and its users read as signed.
	code := int32(cmd.ProcessState.ExitCode())
	err = errors.Join(keepOutput(step, task.Stdout, stdout), keepOutput(step, task.Stderr, stderr))
	if task.ExitCode != "" {
		err = errors.Join(err, step.Set(task.ExitCode, expr.NewInt(int64(code))))
	}
	if len(task.SuccessCodes) > 0 && !slices.ContainsFunc(task.SuccessCodes, func(success int) bool { return int32(success) == code }) {
		return &codedError{int(code), fmt.Sprintf("%s exited with code %d", cmd.Args[0], code), lastLine(step.Scrub(stderr.text()))}
	}
	return err
}

func command(ctx context.Context, step *flow.Step) (*exec.Cmd, error) {
	task, x := step.Task.Process, &expander{step: step}
	var elements []cmdline.Text
	for _, source := range task.Command {
		elements = append(elements, x.commandText("command", source))
	}
	line := x.commandText("arguments", task.Arguments)
	if errors.Is(x.err, flow.ErrSensitive) {
		return nil, fmt.Errorf("%w: pass it in environment or stdin", x.err)
	}
	cmd := exec.CommandContext(ctx, elements[0].String())
	cmd.Dir = x.text("directory", task.Directory)
	_, err := os.Stat(cmp.Or(cmd.Dir, ".")) // the system's own error would blame the program
	if x.note("directory", err); x.err != nil {
		return nil, x.err
	}
	if err := setArguments(cmd, elements[1:], line); err != nil {
		return nil, err
	}
	cmd.Env = inherited(step, cmd.Environ())
	for _, setting := range task.Environment {
		cmd.Env = append(cmd.Env, setting.Name+"="+x.text("environment "+setting.Name, setting.Value))
	}
	for _, text := range slices.Concat(cmd.Env, cmd.Args) {
		step.HidePassword(text)
	}
	if input := x.text("stdin", task.Stdin); input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	return cmd, x.err
}

func (x *expander) commandText(key string, source spec.Template) (text cmdline.Text) {
	for piece, isExpression := range x.pieces(key, source) {
		if isExpression {
			text = append(text, cmdline.Value(x.public(key, spec.Template(piece)))...)
		} else {
			text = append(text, cmdline.Written(piece)...)
		}
	}
	return text
}

// inherited leaves out the worker's own settings, which hold the catalog's login and the monitor's token.
func inherited(step *flow.Step, environment []string) []string {
	kept := []string{} // nil would mean all of them
	for _, variable := range environment {
		name, value, _ := strings.Cut(variable, "=")
		name = strings.ToUpper(name) // as Windows compares them
		isOurs := strings.HasPrefix(name, "WORKPILE_")
		if isOurs && (strings.HasSuffix(name, "_TOKEN") || strings.HasSuffix(name, "_PASSWORD")) {
			step.Hide(value)
		}
		if !isOurs || slices.ContainsFunc(step.Task.Process.Inherit, func(wanted string) bool { return strings.EqualFold(wanted, name) }) {
			kept = append(kept, variable)
		}
	}
	return kept
}

func keepOutput(step *flow.Step, variable string, output *capture) error {
	if variable == "" {
		return nil
	}
	if output.overflowed() {
		return fmt.Errorf("the output for %s is longer than %d bytes: write it to a file", variable, maxOutput)
	}
	return keep(step, variable, expr.NewString(output.text()))
}

// lastLine returns the end of a program's complaint, short enough for a status message.
func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return fmt.Sprintf("%.500s", text[strings.LastIndexByte(text, '\n')+1:])
}
