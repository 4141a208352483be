package crash

import (
	"errors"
	"io"
	"testing"
)

func TestGuarded(t *testing.T) {
	if err := Guarded(func() error { panic("out of range") })(); err == nil || err.Error() != "internal error: out of range" {
		t.Errorf("a panic gave %v", err)
	}
	if err := Guarded(func() error { return io.EOF })(); !errors.Is(err, io.EOF) {
		t.Errorf("an error became %v", err)
	}
}
