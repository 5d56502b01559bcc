//go:build unix

package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/tool/workspace"
)

func Example() {
	ws, err := workspace.Open(".")
	if err != nil {
		log.Fatal(err)
	}
	defer ws.Close()
	box, err := sandbox.New(sandbox.Config{})
	if err != nil {
		log.Fatal(err)
	}
	code, err := box.Run(workspace.With(context.Background(), ws), sandbox.Command{Line: "echo hello", Output: os.Stdout})
	fmt.Println(code, err)
	// Output:
	// hello
	// 0 <nil>
}

func TestChoosing(t *testing.T) {
	is := is.New(t)
	t.Setenv("PATH", t.TempDir())
	_, err := sandbox.New(sandbox.Config{Kind: sandbox.Bubblewrap})
	is.True(errors.Is(err, sandbox.ErrUnavailable))
	_, err = sandbox.New(sandbox.Config{Kind: "jail"})
	is.True(err != nil && !errors.Is(err, sandbox.ErrUnavailable))
	if box, err := sandbox.New(sandbox.Config{}); err == nil {
		is.True(box.Kind() == sandbox.Landlock || box.Kind() == sandbox.Seatbelt) // never Off
	}
}
