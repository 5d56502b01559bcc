package config

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/architect-sdk/architect/eval/toolchain"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
)

// Init writes a project config with the gates and formatters that suit the workspace, and returns its path and text.
// It overwrites nothing: if there is such a file, the error is fs.ErrExist. The new file still has to be trusted.
func (c *Config) Init(ctx context.Context) (path, content string, err error) {
	path = filepath.Join(c.Workspace.Root, ProjectFile)
	opened, err := c.openOnce() // the agent's own view of it would refuse this file
	if err != nil {
		return path, "", err
	}
	ws := (*work.Space)(opened)
	if c.IsRemote() {
		path = ws.Location() + "/" + ProjectFile
	}
	content = projectConfig(toolchain.Detect(ws.FS(ctx)))
	if c.Run.DryRun {
		return path, content, nil
	}
	entry, err := ws.LookAt(ctx, ProjectFile, host.Look{KeepLink: true}) // it refuses a link that leads out of the workspace
	switch {
	case err != nil:
		return path, "", err
	case entry.Exists:
		return path, "", fmt.Errorf("%s: %w, and was left as it is", path, fs.ErrExist)
	case entry.Obstacle != "":
		return path, "", fmt.Errorf("cannot make %s: %s is not a folder", path, entry.Obstacle)
	}
	change := ledger.FromTool(tool.Change{Op: tool.Create, Path: entry.Path, After: []byte(content)})
	return path, content, ws.WriteAside(ctx, host.Write{Changes: []host.Change{change}})
}

func projectConfig(found toolchain.Toolchain) string {
	var out strings.Builder
	out.WriteString("# Settings for everyone who works on this project. Commands in here run only after: architect trust\n")
	out.WriteString("guardrails:\n  protected_files: [] # patterns of files that the agent may not change\n")
	if len(found.Checks) == 0 {
		out.WriteString("  # No checks were found. The work is done only when those that you list here pass.\n")
		out.WriteString("  # quality_gates:\n  #   - {name: test, command: make test}\n")
	} else {
		out.WriteString("  quality_gates: # the work is done only when these pass\n")
	}
	for _, check := range found.Checks {
		fmt.Fprintf(&out, "    - name: %s\n      command: %s\n", check.Name, check.Command)
	}
	if len(found.Formatters) > 0 {
		out.WriteString("hooks:\n  post_edit:\n")
	}
	for _, f := range found.Formatters {
		fmt.Fprintf(&out, "    - name: %s\n      command: %s\n      file_patterns: [\"%s\"]\n", f.Name, f.Command, strings.Join(f.Files, `", "`))
	}
	return out.String()
}
