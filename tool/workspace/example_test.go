package workspace_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// A dry run changes nothing on disk, and ends in a patch.
func ExampleWorkspace_DryRun() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	ws, err := workspace.Open(dir)
	if err != nil {
		log.Fatal(err)
	}
	defer ws.Close()

	dry, ctx := ws.DryRun(), agent.NewSession().Context(context.Background())
	change, err := dry.Prepare(ctx, "VERSION")
	if err != nil {
		log.Fatal(err)
	}
	change.After = []byte("1.0\n")
	if err := dry.Apply(ctx, []tool.Change{change}); err != nil {
		log.Fatal(err)
	}

	patch, _ := dry.Diff(ctx)
	entries, _ := os.ReadDir(dir)
	fmt.Print(patch, len(entries), " files on disk\n")
	// Output:
	// diff --git a/VERSION b/VERSION
	// new file mode 100644
	// --- /dev/null
	// +++ b/VERSION
	// @@ -0,0 +1,1 @@
	// +1.0
	// 0 files on disk
}
