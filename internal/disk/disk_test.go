//go:build unix

package disk_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/disk"
)

func TestARealPathHasNoLinkInThePartThatExists(t *testing.T) {
	is := is.New(t)
	top, err := filepath.EvalSymlinks(t.TempDir())
	is.NoErr(err)
	is.NoErr(errors.Join(
		os.MkdirAll(top+"/real/sub", 0o700), os.WriteFile(top+"/real/file", nil, 0o600),
		os.Symlink("real", top+"/link"), os.Symlink("nowhere", top+"/broken"),
	))
	for name, want := range map[string]string{
		"real/sub": "real/sub", "real/no/such": "real/no/such", "real/file/below": "real/file/below",
		"link": "real", "link/sub": "real/sub", "link/no/such": "real/no/such", "link/file/below": "real/file/below",
		"broken": "broken", "broken/below": "broken/below",
	} {
		is.Equal(disk.RealPath(top+"/"+name), top+"/"+want)
	}
}
