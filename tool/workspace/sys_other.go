//go:build !unix

package workspace

import (
	"io/fs"
	"os"
)

const nonBlocking = 0

func copyOwner(*os.File, fs.FileInfo) {}

func writeDenied(string) bool { return false }

func lockFolder(*os.Root) (release func()) { return func() {} }
