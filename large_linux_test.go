package architect_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool/workspace"
)

// inotifyWatches counts those of this process.
func inotifyWatches() (count int) {
	names, _ := filepath.Glob("/proc/self/fdinfo/*")
	for _, name := range names {
		info, _ := os.ReadFile(name)
		count += strings.Count(string(info), "inotify wd:")
	}
	return count
}

// In a large workspace, the kernel says which folders to look at. Each of these changes is one that it could miss.
func TestALargeWorkspaceHidesNoChange(t *testing.T) {
	is := is.New(t)
	files := filetest.Files{".gitignore": "node_modules\n*.log\n", "package.json": "{}\n", "node_modules/left/pad/index.js": "1\n", "d20/sub/x.log": "1\n"}
	for n := range 2400 {
		files[fmt.Sprintf("d%d/sub/f%d", n/100, n%100)] = "1\n"
	}
	files["large/committed"], files["large/edited"] = strings.Repeat("1\n", 100_000), strings.Repeat("2\n", 100_000)
	p := committed(t, files, workspace.WithCheckpoints(t.TempDir()))
	p.Write("large/edited", strings.Repeat("3\n", 100_000))
	before, outside := p.Snapshot(), filepath.Join(t.TempDir(), "link")
	time.Sleep(100 * time.Millisecond) // so that the folders' stamps can be trusted

	var script []providertest.Reply
	var want []string
	add := func(line string, changed ...string) {
		script, want = append(script, sh(line)), append(want, changed...)
	}
	add("echo 2 >> d0/sub/f0", "d0/sub/f0")
	add("touch first; rm large/*", "first", "large/committed", "large/edited")
	add("ln d1/sub/f0 node_modules/left/pad/link && echo 2 >> node_modules/left/pad/link && rm node_modules/left/pad/link", "d1/sub/f0")
	add("ln d2/sub/f0 " + outside)
	add("echo 2 >> "+outside, "d2/sub/f0")
	add(`python3 -c "import mmap; f = open('d3/sub/f0', 'r+b'); mmap.mmap(f.fileno(), 0)[0] = 50"`, "d3/sub/f0")
	add("ln d13/sub/f0 d14/sub/link", "d14/sub/link")
	add("echo 2 >> d14/sub/link", "d13/sub/f0")
	add("chmod +x d4/sub/f0", "d4/sub/f0")
	add("cp -p d5/sub/f0 like; echo 2 > d5/sub/f0; touch -r like d5/sub/f0; rm like", "d5/sub/f0")
	add("mv d6 away && mv d7 d6 && mv away d7")
	add("echo 2 >> d6/sub/f1", "d6/sub/f1")
	add("cp d8/sub/f0 new && mv new d8/sub/f0")
	add("echo 2 >> d8/sub/f0", "d8/sub/f0")
	add("mkdir -p d9/sub/a/b; sleep 0.1")
	add("touch first")
	add("echo 1 > d9/sub/a/b/c", "d9/sub/a/b/c")
	// This is more than the kernel's queue holds.
	add(`python3 -c "import os; [os.utime('d10/sub/f%d' % (n % 2)) for n in range(40000)]"; echo 2 >> d11/sub/f0`, "d11/sub/f0")
	add("git add -f d20/sub/x.log")
	add("echo 2 >> d20/sub/x.log", "d20/sub/x.log")
	watched := 0
	script = append(script, func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		watched = inotifyWatches()
		p.Write("d12/sub/f0", "the user's\n")
		return sh("echo 2 >> d12/sub/f0")(ctx, request)
	})

	s := play(t, p, script...)
	if watched < 2400 {
		t.Skip("this machine allows too few inotify watches")
	}
	is.Equal(s.FilesChanged(), slices.Sorted(slices.Values(append(want, "d12/sub/f0"))))
	is.NoErr(os.Remove(outside))
	_, err := p.UndoTurn(t.Context(), workspace.RevertOptions{})
	is.NoErr(err)
	is.Equal(differing(p.Snapshot(), before), []string{"d12/sub/f0"})
	is.Equal(p.Read("d12/sub/f0"), "the user's\n")
	is.NoErr(p.Close())
	is.True(inotifyWatches() < 2400)
}
