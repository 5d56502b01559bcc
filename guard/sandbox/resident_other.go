//go:build !linux

package sandbox

import (
	"context"
	"errors"
	"os/exec"
)

// A resident exists under bubblewrap only.
type resident struct{}

func (*resident) close() {}

func (*Session) runResident(context.Context, *exec.Cmd, *policy, []string, func(*exec.Cmd) (func(), error)) (int, error) {
	return -1, errors.ErrUnsupported
}
