//go:build unix

package search_test

import (
	"os"
	"syscall"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/filetest"
)

func TestPipesAreSkipped(t *testing.T) {
	p := filetest.New(t, tree{"sub/f": "hit"})
	p.Must(syscall.Mkfifo(p.Path(".gitignore"), 0o600))
	is.New(t).Equal(p.OK(grep, args{"text": "hit"}), "sub/f:1:hit")
	is.New(t).Equal(p.OK(grep, args{"text": "hit", "path": "sub"}), "sub/f:1:hit")
	p.Refused(grep, args{"text": "hit", "path": ".gitignore"}, "a pipe")
}

func TestAnUnreadableFolderIsNamed(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root reads everything")
	}
	p := filetest.New(t, tree{"f": "hit", "locked/f": "hit"})
	p.Must(os.Chmod(p.Path("locked"), 0))
	defer func() { p.Must(os.Chmod(p.Path("locked"), 0o700)) }()
	const note = "\n[1 could not be read, such as locked (permission denied)]"
	is.New(t).Equal(p.OK(grep, args{"text": "hit"}), "f:1:hit"+note)
	is.New(t).Equal(p.OK(find, args{"pattern": "f"}), "f"+note)
}
