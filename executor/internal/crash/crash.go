// Package crash makes a panic on another goroutine fail its task, and not the worker.
package crash

import "fmt"

// Guarded gives work whose panic becomes its error.
func Guarded(work func() error) func() error {
	return func() (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("internal error: %v", cause)
			}
		}()
		return work()
	}
}
