//go:build unix

package shell_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/tool/shell"
	"github.com/architect-sdk/architect/tool/workspace"
)

func TestASecretThatIsSavedWhileAJobRunsIsMasked(t *testing.T) {
	inEachSandbox(t, func(ctx context.Context, t *testing.T, sh *shell.Shell, _ func()) {
		is, dir := is.New(t), workspace.From(ctx).Dir()
		save := func(name, content string) { // as an editor does
			is.NoErr(os.WriteFile(filepath.Join(dir, "new"), []byte(content), 0o644))
			is.NoErr(os.Rename(filepath.Join(dir, "new"), filepath.Join(dir, name)))
		}
		save(".env", "TOKEN=old-4f9c1e7a2b6d\n")
		save("serve.sh", "echo up; read line; cat .env")
		for output := background(ctx, t, sh, "sh serve.sh"); !strings.Contains(output, "up"); {
			output = job(ctx, t, sh, 1, "read", "").Text()
		}
		save(".env", "TOKEN=new-8053aa17c2e9\n")
		output := job(ctx, t, sh, 1, "write", "").Text() + job(ctx, t, sh, 1, "wait", "").Text()
		is.True(strings.Contains(output, "TOKEN=[masked]"))
	})
}
