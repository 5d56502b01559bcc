//go:build !linux && !darwin

package journal

import "os"

func copyAttributes(_, _ *os.File) error { return nil }
