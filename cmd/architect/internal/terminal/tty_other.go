//go:build !unix

package terminal

import "os"

func inForeground(*os.File) bool { return true }

func hasInput(*os.File) bool { return false }
