package workspace_test

import (
	"testing"

	"github.com/matryer/is"
	"golang.org/x/sys/unix"

	"github.com/architect-sdk/architect/internal/filetest"
)

func TestExtendedAttributesSurviveAnEditAndItsUndo(t *testing.T) {
	is := is.New(t)
	p := filetest.New(t, tree{"a": "0"})
	if err := unix.Setxattr(p.Path("a"), "user.origin", []byte("download"), 0); err != nil {
		t.Skip("the file system has no extended attributes: ", err)
	}
	is.NoErr(change(p, "a", "1"))
	_, err := p.Undo(p.Ctx, careful)
	is.NoErr(err)
	value := make([]byte, 8)
	_, err = unix.Getxattr(p.Path("a"), "user.origin", value)
	is.NoErr(err)
	is.Equal(string(value), "download")
}
