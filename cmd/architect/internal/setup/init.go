package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/architect-sdk/architect/eval/toolchain"
)

// Init writes a project config with the gates and formatters that suit the workspace, and returns its path and text.
// It overwrites nothing: if there is such a file, the error is fs.ErrExist. The new file still has to be trusted.
func (e *Env) Init() (path, content string, err error) {
	const name = ".architect/config.yaml"
	path = filepath.Join(e.Config.Workspace.Root, name)
	root, err := os.OpenRoot(e.Config.Workspace.Root) // a link in a cloned repository must not lead the write elsewhere
	if err != nil {
		return path, "", usageError{e.Config.Fault("workspace.root", "%v", err)}
	}
	defer root.Close()
	content = projectConfig(toolchain.Detect(root.FS()))
	if e.Config.Run.DryRun {
		return path, content, nil
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return path, "", fmt.Errorf("make the folder for %s: %v", path, err) //nolint:errorlint // it must not pass for fs.ErrExist
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return path, "", fmt.Errorf("%s: %w, and was left as it is", path, fs.ErrExist)
	} else if err != nil {
		return path, "", err
	}
	_, err = file.WriteString(content)
	return path, content, errors.Join(err, file.Close())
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
