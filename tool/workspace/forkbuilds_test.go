//go:build unix

package workspace_test

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/work"
)

// builtCrate has a target folder as Cargo leaves it. It returns the files of the package that Cargo downloaded.
func builtCrate(t *testing.T) (p *filetest.Project, dependencies []string) {
	const fromRegistry = ": /home/me/.cargo/registry/src/index/dep-one-1.0.0/src/lib.rs\n"
	downloaded := tree{
		"CACHEDIR.TAG": "", ".rustc_info.json": "{}",
		"debug/.fingerprint/dep-one-a1/lib": "1", "debug/deps/dep_one-a1.d": "x" + fromRegistry, "debug/deps/libdep_one-a1.rlib": "1",
		"debug/.fingerprint/dep-one-a2/run": "1", "debug/build/dep-one-a2/out/made.rs": "1",
		"wasm32/release/.fingerprint/dep-one-a3/lib": "1", "wasm32/release/deps/dep_one-a3.d": "x" + fromRegistry,
	}
	own := tree{
		"debug/.fingerprint/app-b1/test": "1", "debug/deps/app-b1.d": "x: src/lib.rs\n", "debug/deps/app-b1": "1", "debug/app": "1",
		"debug/.fingerprint/app-b2/run": "1", "debug/build/app-b2/out/made.rs": "1", "debug/incremental/app-b1/x": "1",
		"debug/.fingerprint/app-b3/lib": "1", "debug/deps/app-b3.d": "x" + fromRegistry, // an older release of the project itself
		"debug/.fingerprint/near-c1/lib": "1", "debug/deps/near-c1.d": "x: /home/me/near/src/lib.rs\n",
	}
	p = repository(t, tree{".gitignore": "/target\n", "Cargo.toml": "", "src/lib.rs": "1\n"})
	for _, files := range []tree{downloaded, own} {
		for name, content := range files {
			p.Write("target/"+name, content)
			is.New(t).NoErr(os.Chtimes(p.Path("target/"+name), longAgo, longAgo))
		}
	}
	return p, slices.Sorted(maps.Keys(downloaded))
}

var longAgo = time.Unix(1_700_000_000, 0)

// oldFilesIn lists the files of a folder, which must all have kept their time.
func oldFilesIn(t *testing.T, dir string) (names []string) {
	is := is.New(t)
	is.NoErr(filepath.Walk(dir, func(name string, info os.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			is.True(info.ModTime().Equal(longAgo))
			names = append(names, strings.TrimPrefix(name, dir+"/"))
		}
		return err
	}))
	slices.Sort(names)
	return names
}

func TestAForkHasCompiledDependenciesAndNoneOfTheProjectsOwnBuild(t *testing.T) {
	is := is.New(t)
	p, dependencies := builtCrate(t)
	p.Write(".venv/lib/site-packages/dep/__pycache__/a.pyc", "compiled")
	p.Write("src/__pycache__/a.pyc", "compiled")
	fork := forkOf(t, forkOf(t, p))
	is.Equal(oldFilesIn(t, fork.Path("target")), dependencies)
	is.Equal(fork.Read(".venv/lib/site-packages/dep/__pycache__/a.pyc"), "compiled")
	_, err := os.Stat(fork.Path("src/__pycache__"))
	is.True(os.IsNotExist(err))
}

func TestABuildThatNoChangeExplainsIsTakenBackToTheDependencies(t *testing.T) {
	is := is.New(t)
	p, dependencies := builtCrate(t)
	fork := forkOf(t, p)
	fork.Write("target/debug/deps/app-b1", "made by hand")
	is.NoErr(os.Remove(fork.Path("target/debug/build/dep-one-a2/out/made.rs")))
	dropped, err := (*work.Space)(fork.Workspace).DropUndelivered(fork.Ctx)
	is.NoErr(err)
	is.Equal(len(dropped), 1)
	is.Equal(oldFilesIn(t, fork.Path("target")), dependencies)

	fork.Write("src/lib.rs", "2\n")
	fork.Write("target/debug/deps/app-b1", "built")
	_, err = (*work.Space)(fork.Workspace).DropUndelivered(fork.Ctx)
	is.NoErr(err)
	is.Equal(fork.Read("target/debug/deps/app-b1"), "built")
}

func TestForksShareNoTargetFolderThatTheUserHasSetForCargo(t *testing.T) {
	for _, kind := range []host.SandboxKind{host.Off, host.Auto} {
		for _, c := range []struct{ variable, file, key, want string }{
			{variable: "CARGO_TARGET_DIR", want: "CARGO_TARGET_DIR"},
			{variable: "CARGO_BUILD_TARGET_DIR", want: "CARGO_TARGET_DIR"},
			{variable: "CARGO_BUILD_BUILD_DIR", want: "CARGO_BUILD_BUILD_DIR"},
			{variable: "CARGO_HOME", key: "target-dir", want: "CARGO_TARGET_DIR"},
			{variable: "CARGO_HOME", key: "build-dir", want: "CARGO_BUILD_BUILD_DIR"},
			{file: "target", want: "CARGO_TARGET_DIR"},
			{file: ".cargo/config.toml", key: "target-dir", want: "CARGO_TARGET_DIR"},
		} {
			t.Run(fmt.Sprint(kind, c), func(t *testing.T) {
				is, p, shared := is.New(t), filetest.New(t, tree{"Cargo.toml": ""}), t.TempDir()
				confinement, err := (*work.Space)(p.Workspace).Host().Probe(t.Context(), host.Sandbox{Kind: kind})
				if err != nil {
					t.Skip(err)
				}
				is.NoErr(os.WriteFile(filepath.Join(shared, "config.toml"), []byte("[build]\n"+c.key+" = 'built'\n"), 0o644))
				switch c.file {
				case "":
					t.Setenv(c.variable, shared)
				case "target":
					is.NoErr(os.Symlink(shared, p.Path(c.file)))
				default:
					p.Write(c.file, "[build]\r\n"+c.key+" = '"+shared+"' # for all checkouts\r\n")
				}
				for range 2 {
					var output bytes.Buffer
					build := host.Command{Line: `cd "${` + c.want + `:?}" && ls && touch built`, Sandbox: &host.Sandbox{Kind: confinement.Kind}}
					code, err := (*work.Space)(forkOf(t, p).Workspace).Host().Run(t.Context(), host.Rules{}, build, host.Streams{Output: &output})
					is.NoErr(err)
					is.Equal(output.String(), "")
					is.Equal(code, 0)
				}
			})
		}
	}
}
