package host

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

var (
	// ErrStorage means that the journal could not write its own files.
	ErrStorage = errors.New("the journal cannot be written, so no change could be undone")
	// ErrTooLarge means that the workspace is past the journal's limits.
	ErrTooLarge = errors.New("the workspace is too large to record what commands change")
	// ErrNoRecord means that there is nothing to revert.
	ErrNoRecord = errors.New("no checkpoint")
	// ErrPartlyWritten means that a write failed halfway, and could not be taken back.
	ErrPartlyWritten = errors.New("the files that had already been changed could not be restored")
	// ErrNoSandbox means that the sandbox asked for does not work on the host.
	ErrNoSandbox = errors.New("no sandbox is available for commands")
	// ErrCut means that the stream to the host was cut during an operation, which may or may not have been done.
	ErrCut = errors.New("the connection to the workspace's machine was cut")
	// ErrUnreachable means that no host answers, or that it does not keep to the protocol.
	ErrUnreachable = errors.New("the workspace's machine cannot be reached")
	// ErrFileTooLarge means that a file is larger than [MaxLoaded].
	ErrFileTooLarge = fmt.Errorf("larger than %d MB, the limit for changing a file or reading it whole", MaxLoaded>>20)
)

// A Refusal says why a path is out of bounds. It is an [fs.ErrPermission].
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Is makes a Refusal match [fs.ErrPermission].
func (Refusal) Is(target error) bool { return target == fs.ErrPermission }

// A ConflictError lists the files and refs that are not as a write or a revert expects.
type ConflictError struct{ Names []string }

func (e *ConflictError) Error() string { return "changed since: " + strings.Join(e.Names, ", ") }

// Explain words an error of the file system with the path that the caller used, not that of a system call.
func Explain(name string, err error) error {
	if fault, ok := errors.AsType[*fs.PathError](err); ok {
		err = fault.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}

// DespiteCuts repeats work that does no harm a second time, for as long as a cut ends it. A machine that is gone for good
// ends it with another error. One that is cut at the same point each time is given up after ten tries.
func DespiteCuts(do func() error) (err error) {
	const mostTries = 10
	for range mostTries {
		err = do()
		if !errors.Is(err, ErrCut) {
			break
		}
	}
	return err
}
