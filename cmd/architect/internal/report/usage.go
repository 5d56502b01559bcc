package report

import (
	"errors"
	"fmt"

	"github.com/architect-sdk/architect/agent/config"
)

// usageError is a fault in the command line.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// Usage marks err as a fault in the command line.
func Usage(err error) error { return usageError{err} }

// Usagef makes the error for a fault in the command line.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func isUsage(err error) bool {
	_, inCommandLine := errors.AsType[usageError](err)
	return inCommandLine || errors.Is(err, config.ErrInvalid)
}
