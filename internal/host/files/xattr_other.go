//go:build !linux && !darwin

package files

import "os"

func copyAttributes(_, _ *os.File) error { return nil }
