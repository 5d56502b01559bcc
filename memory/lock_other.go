//go:build !unix

package memory

import (
	"context"
	"os"
)

// lock does nothing here: two processes may append the same note, but neither loses one.
func lock(context.Context, *os.File) error { return nil }
