package link

import (
	"context"
	"errors"
	"io/fs"
	"syscall"

	"github.com/architect-sdk/architect/internal/grep"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/text"
)

// causes are the errors that a controller tells apart.
var causes = []error{
	fs.ErrNotExist, fs.ErrPermission, fs.ErrExist, fs.ErrClosed, fs.ErrInvalid, syscall.ENOTDIR, context.Canceled, context.DeadlineExceeded,
	host.ErrStorage, host.ErrTooLarge, host.ErrNoRecord, host.ErrPartlyWritten, host.ErrNoSandbox, host.ErrFileTooLarge, grep.ErrBinary,
}

// A fault is an error on its way from one end to the other.
type fault struct {
	Message string
	// Causes has a bit for each of the causes that the error is.
	Causes   uint64
	Conflict *host.ConflictError
	// Op and Path are set if it is an [*fs.PathError]. The rest is then about the error in that.
	Op, Path string
}

func faultOf(err error) *fault {
	if err == nil {
		return nil
	}
	f := &fault{}
	if withPath, ok := err.(*fs.PathError); ok { //nolint:errorlint // one further in is part of the message
		f.Op, f.Path, err = withPath.Op, withPath.Path, withPath.Err
	}
	f.Message = err.Error()
	f.Conflict, _ = errors.AsType[*host.ConflictError](err)
	for i, cause := range causes {
		if errors.Is(err, cause) {
			f.Causes |= 1 << i
		}
	}
	return f
}

func (f *fault) asError() error {
	const longest = 8000
	f.Message = text.Ends(f.Message, longest)
	if f.Op != "" {
		return &fs.PathError{Op: text.Head(f.Op, longest), Path: text.Head(f.Path, longest), Err: f}
	}
	return f
}

func (f *fault) Error() string { return f.Message }

func (f *fault) Unwrap() (errs []error) {
	for i, cause := range causes {
		if f.Causes&(1<<i) != 0 {
			errs = append(errs, cause)
		}
	}
	if f.Conflict != nil {
		errs = append(errs, f.Conflict)
	}
	return errs
}
