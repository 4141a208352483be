package flow

import (
	"context"
	"time"
)

// A Journal records a run. Its methods are called concurrently. An error from Start or End stops the run.
// Only a checkpoint can hold a sensitive value: every other text has been scrubbed.
type Journal interface {
	// Restore returns, by key, the Checkpoint of the last Commence or End that earlier attempts of the execution
	// recorded. Empty ones may be left out. Return none to start over.
	Restore(ctx context.Context) (map[string]string, error)
	// Start records that a package, container or task began. Those that are restored, skipped or
	// disabled get neither Start nor End. A key starts again when its task is repeated.
	Start(ctx context.Context, record Record) error
	// Commence records the Checkpoint of a task that has started and not ended, and returns once that is durable.
	Commence(ctx context.Context, record Record) error
	// End records how it ended. Its context is never canceled, so that a stopped run is recorded too.
	End(ctx context.Context, record Record) error
	// Log records a message. A task's error is logged as well as being in its record.
	Log(message Message)
}

// KindRoot is the Kind of a package itself. That of a task which runs a package is "package".
const KindRoot = "root"

// A Place says where in an execution something happened.
type Place struct {
	// Key is 32 characters that identify a task in one pass of its loops. It is the same in every
	// attempt of the execution, even if the loops' items come in another order.
	Key string
	// ParentKey is the key of the container or event source; empty for the execution's own package.
	ParentKey string
	// Package is the package's name, which is not the execution's inside an in-process child.
	Package string
	Name    string
	// Kind is spec.Task.Kind, or KindRoot.
	Kind string
	// PackagePath is as in \Package\Loop\Task.
	PackagePath string
	// ExecutionPath is as in \orders\Loop[north]\Task, with the item of a foreach or the number of a while's pass.
	ExecutionPath string
}

// Result is how a task ended, in the codes of SSISDB's execution_result.
type Result int

// The results.
const (
	Succeeded Result = 0
	Failed    Result = 1
	Canceled  Result = 3
)

// A Record describes one run of a package, container or task, with all its retries.
// The fields after Start are set only for End, but for the last two.
type Record struct {
	Place
	Start time.Time

	End    time.Time
	Result Result
	// Rows is what a task reported; a container has none.
	Rows  int64
	Error string
	// Checkpoint is JSON that holds the changed variables and the state. It is empty unless there is
	// something to restore. It is private: no view may show it.
	Checkpoint string
	// IsCutOff says that the task is not safe to repeat, has no retry left, and has not ended by itself.
	IsCutOff bool
}

// Level is the gravity of a message, in the codes of SSISDB's message_type.
type Level int

// The levels.
const (
	Information Level = 70
	Warning     Level = 110
	Error       Level = 120
)

// A Message is one entry of an execution's log.
type Message struct {
	Place
	Time  time.Time
	Level Level
	Text  string
	// Code is an error's System::ErrorCode.
	Code int
}
