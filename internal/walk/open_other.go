//go:build !unix

package walk

import (
	"errors"
	"io"
	"os"
)

const byHandle = false

func openFolder(int, string, string) *os.File { return nil }

func openFile(int, string) (io.ReadCloser, error) { return nil, errors.ErrUnsupported }
