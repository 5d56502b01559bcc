//go:build unix

package shell_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/tool/shell"
	"github.com/architect-sdk/architect/tool/workspace"
)

func TestTheModelIsToldBeforehandWhatLandlockWillRefuse(t *testing.T) {
	is := is.New(t)
	t.Setenv("PATH", t.TempDir())
	for kind, asks := range map[sandbox.Kind]bool{sandbox.Auto: true, sandbox.Landlock: false} {
		box, err := sandbox.New(sandbox.Config{Kind: kind, CacheDir: t.TempDir()})
		if err != nil || box.Kind() != sandbox.Landlock {
			t.Skip("Landlock does not work here")
		}
		ctx, sh := setUp(t, shell.Config{Runner: box}, nil)
		says := func(words string) bool {
			briefing, err := sh.Brief(ctx)
			is.NoErr(err)
			return strings.Contains(briefing.Standing, words)
		}
		is.True(says("not /tmp"))
		is.True(!says("approval"))
		is.NoErr(os.WriteFile(filepath.Join(workspace.From(ctx).Dir(), ".env"), nil, 0o600))
		is.Equal(says("approval, as the sandbox cannot hide .env"), asks)
	}
}
