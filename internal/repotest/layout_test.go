package repotest_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/matryer/is"
)

const (
	module = "github.com/architect-sdk/architect"
	root   = "../.."
)

type goPackage struct {
	ImportPath, Name, Dir                              string
	GoFiles, IgnoredGoFiles, TestGoFiles, XTestGoFiles []string
	Imports, Deps                                      []string
}

// short is the package's path within the module, or "." for the root.
func short(importPath string) (path string, ours bool) {
	rest, ours := strings.CutPrefix(importPath+"/", module+"/")
	return filepath.ToSlash(filepath.Clean(rest)), ours
}

func (p goPackage) path() string {
	path, _ := short(p.ImportPath)
	return path
}

func (p goPackage) public() bool {
	return p.Name != "main" && !slices.Contains(strings.Split(p.path(), "/"), "internal")
}

func goCommand(dir string, args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	return cmd.Output()
}

var listing = sync.OnceValues(func() ([]byte, error) {
	return goCommand(root, "list", "-json=ImportPath,Name,Dir,GoFiles,IgnoredGoFiles,TestGoFiles,XTestGoFiles,Imports,Deps",
		"./...", "./agent/postgres/...", "./agent/temporal/...")
})

func packages(t *testing.T) (all []goPackage) {
	is := is.New(t)
	out, err := listing()
	is.NoErr(err)
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p goPackage
		is.NoErr(decoder.Decode(&p))
		all = append(all, p)
	}
	return all
}

const command = "cmd/architect"

func TestPackagesImportOneWay(t *testing.T) {
	order := []string{
		"tool", "guard/redact", "tool/workspace provider", "guard", "hook", "agent", "eval cost skill memory", ".",
		"agent/config", command + "/internal/report",
		command + "/internal/terminal", command + "/internal/chat", command + "/internal/cli", command,
	}
	layer := func(path string) int {
		return slices.IndexFunc(order, func(names string) bool { return slices.Contains(strings.Fields(names), path) })
	}
	for _, p := range packages(t) {
		mine := layer(p.path())
		switch {
		case strings.HasPrefix(p.path(), "internal/") && !strings.HasSuffix(p.path(), "test"):
			mine = layer("guard") // the library's private parts lie below every rule, hook and agent
		case mine < 0 && p.public():
			mine = layer(".")
		}
		for _, dep := range p.Deps {
			if path, ours := short(dep); ours && mine >= 0 && layer(path) >= mine {
				t.Errorf("%s must not depend on %s", p.path(), path)
			}
		}
	}
}

func TestTheCLIAndExamplesUseThePublicAPI(t *testing.T) {
	// These know nothing of agents: they decode text, match globs and write files.
	plumbing := []string{"internal/text", "internal/textfile", "internal/globs", "internal/atomicfile"}
	for _, p := range packages(t) {
		for _, imported := range p.Imports {
			path, ours := short(imported)
			isCLI := strings.HasPrefix(p.path()+"/", command+"/")
			if ours && strings.HasPrefix(path, "internal/") && (strings.HasPrefix(p.path(), "examples/") || isCLI && !slices.Contains(plumbing, path)) {
				t.Errorf("%s imports %s", p.path(), path)
			}
		}
	}
}

func TestConfigKnowsNoTerminal(t *testing.T) {
	all := packages(t)
	for _, dep := range all[slices.IndexFunc(all, func(p goPackage) bool { return p.path() == "agent/config" })].Imports {
		if strings.HasSuffix(dep, "/term") || strings.Contains(dep, "urfave/cli") || strings.Contains(dep, "bubble") {
			t.Errorf("config imports %s", dep)
		}
	}
}

func TestTheWorkspaceIsReachedThroughTheHost(t *testing.T) {
	// These open a local host, or work in a folder of their own before there is a workspace.
	openers := []string{"tool/workspace", "internal/work", "guard/sandbox", "skill", "eval/suite", "tool/remote"}
	// These are the ends of a stream to a host.
	linkers := []string{"tool/remote", "cmd/architect-host"}
	// These have no files but the workspace's, so they have no use for the disk or for processes.
	guests := []string{".", "guard", "hook", "memory", "tool/files", "tool/search", "internal/shellscan", "internal/work", "internal/ledger"}
	for _, p := range packages(t) {
		isPart := strings.HasPrefix(p.path(), "internal/host/")
		for _, imported := range p.Imports {
			path, ours := short(imported)
			opensOne := path == "internal/host/local" && slices.Contains(openers, p.path()) || path == "internal/host/link" && slices.Contains(linkers, p.path())
			reachesPast := ours && strings.HasPrefix(path, "internal/host/") && !isPart && !opensOne
			usesThisMachine := (imported == "os" || imported == "os/exec") && slices.Contains(guests, p.path())
			knowsAgents := ours && strings.HasPrefix(p.path(), "internal/host") && (!strings.HasPrefix(path, "internal/") || path == "internal/state")
			if reachesPast || usesThisMachine || knowsAgents {
				t.Errorf("%s imports %s", p.path(), imported)
			}
		}
	}
}

func TestTheRootPackageLinksNoVendorCode(t *testing.T) {
	all := packages(t)
	for _, dep := range all[slices.IndexFunc(all, func(p goPackage) bool { return p.ImportPath == module })].Deps {
		for _, vendor := range []string{"openai", "anthropic", "genai", "gemini", "ollama", "langchain", "modelcontextprotocol", "temporal", "pgx", "opentelemetry"} {
			if strings.Contains(dep, vendor) {
				t.Errorf("the root package links %s", dep)
			}
		}
	}
}

func TestOnlyItsOwnPackageLinksLangchaingo(t *testing.T) {
	for _, p := range packages(t) {
		links := slices.ContainsFunc(p.Deps, func(dep string) bool { return strings.Contains(dep, "langchaingo") })
		if links && !strings.HasPrefix(p.path(), "provider/langchain") {
			t.Errorf("%s links langchaingo", p.path())
		}
	}
}

func TestLibraryCodeLeavesTheProcessAlone(t *testing.T) {
	for _, p := range packages(t) {
		// This init function acts only in a helper process that the sandbox starts, and must run before any other.
		if p.path() == "internal/host/sandbox/nshelper" {
			is.New(t).True(len(p.Imports) == 0 || slices.Equal(p.Imports, []string{"syscall", "unsafe"}))
			continue
		}
		for _, name := range p.GoFiles {
			source, err := os.ReadFile(filepath.Join(p.Dir, name))
			is.New(t).NoErr(err)
			for line := range strings.Lines(string(source)) {
				for _, banned := range []string{"func init()", "os.Exit(", "os.Chdir(", "os.Setenv(", "signal.Notify", "os.Stdout", "fmt.Print", "log.Fatal"} {
					if p.Name != "main" && strings.Contains(line, banned) && !strings.HasPrefix(line, "//") {
						t.Errorf("%s/%s uses %s", p.path(), name, banned)
					}
				}
			}
		}
	}
}

func TestEveryPublicPackageHasARunnableExample(t *testing.T) {
	for _, p := range packages(t) {
		var tests []byte
		for _, name := range slices.Concat(p.TestGoFiles, p.XTestGoFiles) {
			source, err := os.ReadFile(filepath.Join(p.Dir, name))
			is.New(t).NoErr(err)
			tests = append(tests, source...)
		}
		if p.public() && (!bytes.Contains(tests, []byte("\nfunc Example")) || !bytes.Contains(tests, []byte("// Output:"))) {
			t.Errorf("%s has no Example with an Output", p.path())
		}
	}
}

func TestTheMinimalExampleIsMinimal(t *testing.T) {
	is := is.New(t)
	source, err := os.ReadFile(root + "/examples/minimal/main.go")
	is.NoErr(err)
	is.True(len(strings.FieldsFunc(string(source), func(r rune) bool { return r == '\n' })) <= 22)
}
