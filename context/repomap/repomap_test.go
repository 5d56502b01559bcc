package repomap_test

import (
	"context"
	"fmt"
	"go/build"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/context/repomap"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/tool/workspace"
)

func Example() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	_ = os.WriteFile(filepath.Join(dir, "main.go"), []byte("package main\n\nfunc main() {}\n"), 0o644)
	ws, err := workspace.Open(dir)
	if err != nil {
		log.Fatal(err)
	}
	defer ws.Close()

	text, _ := repomap.Prompt()(workspace.With(context.Background(), ws))
	fmt.Println(text)
	// Output:
	// ## Project tree
	// The workspace when this session began: 1 file, Go 1. Each row is a folder, and listed files have their line counts.
	// ./: main.go (3)
}

// rows returns the tree of a new session, without its heading.
func rows(p *filetest.Project, options ...repomap.Option) string {
	text, err := repomap.Prompt(options...)(p.In(p.Workspace).Ctx)
	p.Must(err)
	return strings.SplitN(text, "\n", 3)[2]
}

func TestWhatIsListed(t *testing.T) {
	p := filetest.New(t, filetest.Files{
		"src/auth/jwt.py": "a\nb", "wide": "\xff\xfe\x0a\x01\n\x00", "odd\nname": "", ".gitignore": "out\n",
		"out/a": "", "node_modules/a": "", ".env": "", "a.min.js": "", "bin": "\x00", "big": "0123456789",
		"db/auto/a": "", "src/gen/a": "", "src/a.pb.go": "",
	})
	got := rows(p, repomap.WithMaxFileSize(9), repomap.WithExcludeDirs("db/auto", "gen/"), repomap.WithExcludePatterns("*.pb.go"))
	is.New(t).Equal(got, "./: .gitignore (1), \"odd\\nname\" (0), wide (1)\nsrc/auth/: jwt.py (2)")
}

func TestASessionKeepsItsTree(t *testing.T) {
	is := is.New(t)
	p, prompt := filetest.New(t, nil), repomap.Prompt()
	first, err := prompt(p.Ctx)
	is.NoErr(err)
	p.Write("new", "")
	second, _ := prompt(p.Ctx)
	is.Equal(first, second)
	is.Equal(rows(p), "./: new (0)")
	none, err := prompt(t.Context())
	is.True(none == "" && err == nil)
}

func TestALargeTreeIsBounded(t *testing.T) {
	for _, layout := range []string{"f%d_%d.go", "pkg%d/file_%d.go", "a/b/c/d%d/e%d/f.go"} {
		files := filetest.Files{"README.md": ""}
		for n := range 900 {
			files[fmt.Sprintf(layout, n%300, n)] = ""
		}
		text := rows(filetest.New(t, files))
		if len(text) > 5800 || len(text) < 3000 || !strings.Contains(text, "README.md") || !strings.Contains(text, "Capped") {
			t.Errorf("%s: %d bytes:\n%s", layout, len(text), text)
		}
	}
}

func TestTheCacheIsNeverStale(t *testing.T) {
	later := time.Now().Add(time.Hour)
	synctest.Test(t, func(t *testing.T) {
		is := is.New(t)
		time.Sleep(time.Until(later)) // files count as settled, so they are cached
		dir := t.TempDir()
		p, cached := filetest.New(t, filetest.Files{"a": "12\n"}), repomap.WithCache(dir)
		is.Equal(rows(p, cached), "./: a (1)")
		stored, _ := filepath.Glob(filepath.Join(dir, "*"))
		is.Equal(len(stored), 1)
		is.Equal(rows(p, cached), "./: a (1)")

		info, err := os.Stat(p.Path("a"))
		is.NoErr(err)
		// The clock above skipped the wait that lets the file system's own clock move on.
		for p.Write("a", "1\n\n"); ; p.Write("a", "1\n\n") {
			if now, _ := os.Stat(p.Path("a")); !now.ModTime().Equal(info.ModTime()) {
				break
			}
		}
		is.NoErr(os.Chtimes(p.Path("a"), info.ModTime(), info.ModTime())) // same size, same time
		p.Write("b", "")
		is.Equal(rows(p, cached), "./: a (2), b (0)")
	})
}

func BenchmarkGoSource(b *testing.B) {
	p := filetest.Open(b, filepath.Join(build.Default.GOROOT, "src"))
	for b.Loop() {
		rows(p)
	}
}

func TestTheRoomGoesToSource(t *testing.T) {
	is := is.New(t)
	files := filetest.Files{"package.json": "{}"}
	for n := range 150 {
		files[fmt.Sprintf("app/locales/lang%d/messages.js", n)] = "x"
		files[fmt.Sprintf("app/i18n/lang%d/common.json", n)] = "x"
		files[fmt.Sprintf("app/__snapshots__/view%d.test.tsx.snap", n)] = "x"
		files[fmt.Sprintf("app/src/features/cart/a-picture-%d.svg", n)] = "x"
	}
	for n := range 30 {
		files[fmt.Sprintf("app/src/features/part%d/deep/view.tsx", n)] = "x"
	}
	files["app/src/features/cart/total.ts"] = "x"
	got := rows(filetest.New(t, files))
	is.Equal(strings.Count(got, "view.tsx"), 30)
	is.True(strings.Contains(got, "cart/: total.ts (1)"))
	is.True(strings.Contains(got, "app/locales/: +150 files, 150 dirs") && strings.Contains(got, "app/__snapshots__/: +150 files"))
	is.True(!strings.Contains(got, "lang1"))
}
