package skill

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"unicode"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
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

var errDryRun = errors.New("skills cannot be changed in a dry run")

// exists also reports a link that leads nowhere.
func exists(ctx context.Context, ws *workspace.Workspace, name string) bool {
	entry, _ := (*work.Space)(ws).LookAt(ctx, name, host.Look{KeepLink: true}) // a write would meet the same fault
	return entry.Exists
}

// create makes new files as one checkpoint. It is the user who asks, so the paths that tools may not change are no bar.
func create(ctx context.Context, ws *workspace.Workspace, label string, changes []tool.Change) error {
	planned, err := (*work.Space)(ws).Plan(ctx, changes)
	if err != nil {
		return err
	}
	_, err = (*work.Space)(ws).Commit(ctx, label, host.Write{Changes: planned})
	return err
}

// Create writes a template for a new skill in .architect/skills, and returns the path of its SKILL.md.
func Create(ws *workspace.Workspace, name string) (string, error) {
	if err := checkFolderName(name); err != nil {
		return "", err
	}
	if ws.IsDryRun() {
		return "", errDryRun
	}
	ctx, dir := context.Background(), path.Join(localDir, name)
	if exists(ctx, ws, dir) {
		return "", fmt.Errorf("%s exists already: edit it, or choose another name", dir)
	}
	file := path.Join(dir, skillFile)
	return file, create(ctx, ws, "skill create", []tool.Change{{Op: tool.Create, Path: file, After: fmt.Appendf(nil, template, name)}})
}

// Remove deletes the installed skill, or else the local one, that has the given name or folder name, and returns its folder.
// Of a link it deletes only the link. It leaves the skills of other sources alone. [workspace.Workspace.Undo] brings the skill back.
func Remove(ws *workspace.Workspace, name string) (string, error) {
	if ws.IsDryRun() {
		return "", errDryRun
	}
	ctx := context.Background()
	fsys := ws.FS(ctx)
	for _, parent := range []string{installedDir, localDir} {
		entries, _ := fs.ReadDir(fsys, parent) // most workspaces lack one of the two
		var matches []string
		for _, entry := range entries {
			dir := path.Join(parent, entry.Name())
			if entry.Type()&fs.ModeSymlink == 0 && (!entry.IsDir() || textfile.Find(fsys, dir, skillFile) == nil) {
				continue
			}
			if s, _, err := load(fsys, dir); entry.Name() == name || err == nil && s.Name == name {
				matches = append(matches, dir)
			}
		}
		if len(matches) > 1 {
			return "", fmt.Errorf("%q could mean %s: delete the right one by hand", name, strings.Join(matches, " or "))
		}
		if len(matches) == 1 {
			return matches[0], remove(ctx, (*work.Space)(ws), matches[0])
		}
	}
	return "", fmt.Errorf("there is no skill %q in %s or %s", name, localDir, installedDir)
}

func remove(ctx context.Context, ws *work.Space, dir string) error {
	entry, err := ws.LookAt(ctx, dir, host.Look{KeepLink: true})
	if err != nil {
		return err
	}
	_, err = ws.Commit(ctx, "skill remove", host.Write{Remove: []host.Path{host.Path(entry.Path)}})
	return err
}
