package skill

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"unicode"

	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/tool/workspace"
)

const template = `---
name: %[1]s
description: Say what this skill covers, and when to use it.
# Files that bring the skill in unasked, such as ["*.py", "api/**"].
globs: []
---

# %[1]s

Write the instructions here.
`

// checkFolderName accepts only what is one plain, visible folder on every system.
func checkFolderName(name string) error {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	}
	if name == "" || len(name) > 64 || strings.ContainsFunc(name, odd) || strings.Trim(name, ".-") != name || workspace.IsSecret(name) {
		return fmt.Errorf("%q cannot name a skill's folder: use up to 64 letters, digits, - and _", name)
	}
	return nil
}

func openForChange(ws *workspace.Workspace) (*os.Root, error) {
	if ws.IsDryRun() {
		return nil, errors.New("skills cannot be changed in a dry run")
	}
	return os.OpenRoot(ws.Dir())
}

// Create writes a template for a new skill in .architect/skills, and returns the path of its SKILL.md.
func Create(ws *workspace.Workspace, name string) (string, error) {
	if err := checkFolderName(name); err != nil {
		return "", err
	}
	root, err := openForChange(ws)
	if err != nil {
		return "", err
	}
	defer root.Close()
	if err := root.MkdirAll(localDir, 0o755); err != nil {
		return "", err
	}
	dir := path.Join(localDir, name)
	if err := root.Mkdir(dir, 0o755); errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("%s exists already: edit it, or choose another name", dir)
	} else if err != nil {
		return "", err
	}
	file := path.Join(dir, skillFile)
	return file, root.WriteFile(file, fmt.Appendf(nil, template, name), 0o644)
}

// Remove deletes the installed skill, or else the local one, that has the given name or folder name, and returns its folder.
// Of a link it deletes only the link. It leaves the skills of other sources alone. [workspace.Workspace.Undo] brings the skill back.
func Remove(ws *workspace.Workspace, name string) (string, error) {
	root, err := openForChange(ws)
	if err != nil {
		return "", err
	}
	defer root.Close()
	for _, parent := range []string{installedDir, localDir} {
		entries, _ := fs.ReadDir(root.FS(), parent) // most workspaces lack one of the two
		var matches []string
		for _, entry := range entries {
			dir := path.Join(parent, entry.Name())
			if entry.Type()&fs.ModeSymlink == 0 && (!entry.IsDir() || textfile.Find(root.FS(), dir, skillFile) == nil) {
				continue
			}
			if s, _, err := load(root.FS(), dir); entry.Name() == name || err == nil && s.Name == name {
				matches = append(matches, dir)
			}
		}
		if len(matches) > 1 {
			return "", fmt.Errorf("%q could mean %s: delete the right one by hand", name, strings.Join(matches, " or "))
		}
		if len(matches) == 1 {
			return matches[0], removeRecorded(ws, root, matches[0])
		}
	}
	return "", fmt.Errorf("there is no skill %q in %s or %s", name, localDir, installedDir)
}

func removeRecorded(ws *workspace.Workspace, root *os.Root, dir string) error {
	ctx := context.Background()
	observation, err := ws.Observe(ctx, "skill remove")
	if err != nil {
		return err
	}
	removeErr := root.RemoveAll(dir)
	_, err = observation.Finish(ctx)
	return errors.Join(removeErr, err)
}
