// Package filetest sets up workspaces for tests, and calls tools in them as an agent does.
package filetest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// Files maps paths to contents.
type Files map[string]string

// Args are the arguments of a call.
type Args map[string]any

// A Project is a workspace in a temporary folder, and a session in it.
type Project struct {
	*workspace.Workspace
	Ctx context.Context
	t   testing.TB
}

// New makes a project that holds files.
func New(t testing.TB, files Files, options ...workspace.Option) *Project {
	t.Helper()
	p := Open(t, t.TempDir(), options...)
	for name, content := range files {
		p.Write(name, content)
	}
	return p
}

// Open makes a project of an existing folder.
func Open(t testing.TB, dir string, options ...workspace.Option) *Project {
	t.Helper()
	ws, err := workspace.Open(dir, options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { ws.Close() })
	return (&Project{t: t}).In(ws)
}

// In starts a new session in a workspace.
func (p *Project) In(ws *workspace.Workspace) *Project {
	return &Project{Workspace: ws, Ctx: agent.NewSession().Context(workspace.With(p.t.Context(), ws)), t: p.t}
}

// Must fails the test on an error.
func (p *Project) Must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// Path returns a file's absolute path.
func (p *Project) Path(name string) string { return filepath.Join(p.Dir(), name) }

// Write saves a file as a user would.
func (p *Project) Write(name, content string) {
	p.t.Helper()
	p.Must(os.MkdirAll(filepath.Dir(p.Path(name)), 0o755))
	p.Must(os.WriteFile(p.Path(name), []byte(content), 0o644))
}

// Link makes a symbolic link.
func (p *Project) Link(name, target string) {
	p.t.Helper()
	p.Must(os.Symlink(target, p.Path(name)))
}

// Read returns what is on disk.
func (p *Project) Read(name string) string {
	p.t.Helper()
	data, err := os.ReadFile(p.Path(name))
	p.Must(err)
	return string(data)
}

// Call runs a tool through [agent.Call].
func (p *Project) Call(t tool.Tool, args Args) tool.Result {
	p.t.Helper()
	data, err := json.Marshal(args)
	p.Must(err)
	result, err := agent.Call(p.Ctx, t, tool.Call{Args: data})
	p.Must(err)
	return result
}

// OK returns the text of a call that must succeed.
func (p *Project) OK(t tool.Tool, args Args) string {
	p.t.Helper()
	result := p.Call(t, args)
	if result.Failed {
		p.t.Fatalf("%s %q failed: %s", t.Spec().Name, args, result.Text())
	}
	return result.Text()
}

// Refused checks that a call fails, and says why.
func (p *Project) Refused(t tool.Tool, args Args, why string) {
	p.t.Helper()
	if result := p.Call(t, args); !result.Failed || !strings.Contains(result.Text(), why) {
		p.t.Fatalf("%s %q: want a refusal with %q, got failed=%v: %s", t.Spec().Name, args, why, result.Failed, result.Text())
	}
}

// Snapshot returns the mode and content of everything on disk but .git.
func (p *Project) Snapshot() Files {
	p.t.Helper()
	files := Files{}
	p.Must(filepath.WalkDir(p.Dir(), func(name string, entry fs.DirEntry, err error) error {
		name = cmp.Or(strings.TrimPrefix(filepath.ToSlash(name[len(p.Dir()):]), "/"), ".")
		if name == ".git" {
			return fs.SkipDir
		}
		if err != nil || name == "." {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, _ := os.Readlink(p.Path(name))
		if entry.Type().IsRegular() {
			content = p.Read(name)
		}
		files[name] = fmt.Sprintf("%v %q", info.Mode(), content)
		return nil
	}))
	return files
}

// Git runs git in the project, and skips the test where there is none.
func (p *Project) Git(stdin string, args ...string) string {
	p.t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		p.t.Skip("needs git")
	}
	cmd := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Stdin = p.Dir(), strings.NewReader(stdin)
	cmd.Env = append(cmd.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CEILING_DIRECTORIES="+filepath.Dir(p.Dir()))
	output, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("git %q: %v\n%s\n%s", args, err, output, stdin)
	}
	return string(output)
}

// Repository is [New] with the files committed on the branch main, as "start".
func Repository(t testing.TB, files Files, options ...workspace.Option) *Project {
	p := New(t, files, options...)
	p.Git("", "init", "-q", "-b", "main")
	p.Git("", "config", "user.name", "Test")
	p.Git("", "config", "user.email", "test@example.com")
	p.Git("", "add", "-A")
	p.Git("", "commit", "-qm", "start", "--allow-empty")
	return p
}
