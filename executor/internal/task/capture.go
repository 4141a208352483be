package task

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/executor/flow"
)

// maxOutput is how much of each of a program's two output streams is kept.
const maxOutput = 64 << 10

// A capture keeps the start and the end of a program's output.
type capture struct {
	head, tail []byte
	total      int64
}

func (c *capture) Write(p []byte) (int, error) {
	c.total += int64(len(p))
	room := min(len(p), maxOutput/2-len(c.head))
	c.head = append(c.head, p[:room]...)
	c.tail = append(c.tail, p[room:]...)
	if extra := len(c.tail) - maxOutput/2; extra > 0 {
		c.tail = append(c.tail[:0], c.tail[extra:]...)
	}
	return len(p), nil
}

func (c *capture) overflowed() bool { return c.total > maxOutput }

// text returns the output without its last line ending.
func (c *capture) text() string {
	text := string(c.head) + string(c.tail)
	if c.overflowed() {
		// Whole lines only: a secret that was cut in two would escape scrubbing.
		head := c.head[:bytes.LastIndexAny(c.head, "\r\n")+1]
		var tail []byte
		if end := bytes.IndexAny(c.tail, "\r\n"); end >= 0 {
			tail = c.tail[end+1:]
		}
		text = fmt.Sprintf("%s[%d bytes left out]\n%s", head, c.total-int64(len(head)+len(tail)), tail)
	}
	// One batch file may run programs that write UTF-8 and others that do not.
	var decoded strings.Builder
	for line := range strings.Lines(strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")) {
		if !utf8.ValidString(line) {
			line = fromConsoleCodePage(line)
		}
		decoded.WriteString(line)
	}
	return strings.ToValidUTF8(decoded.String(), "\uFFFD")
}

// keep assigns a variable what a program or a server has answered, which may repeat a secret.
func keep(step *flow.Step, variable string, value expr.Value) error {
	if step.Scrub(value.Text()) != value.Text() {
		value = value.AsSensitive()
	}
	return step.Set(variable, value)
}

// A codedError is a program's exit code or a reply's status. Its complaint may be empty.
type codedError struct {
	code               int
	outcome, complaint string
}

// ExitCode makes the code System::ErrorCode.
func (e *codedError) ExitCode() int { return e.code }

func (e *codedError) Error() string { return strings.TrimSuffix(e.outcome+": "+e.complaint, ": ") }
