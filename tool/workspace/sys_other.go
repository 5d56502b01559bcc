//go:build !unix

package workspace

import (
	"os"
)

const nonBlocking = 0

func writeDenied(string) bool { return false }

func lockFolder(*os.Root) (release func()) { return func() {} }
