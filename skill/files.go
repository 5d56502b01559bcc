package skill

import (
	"context"
	"slices"
)

// A File is one that a [Library] found, and what became of it.
type File struct {
	// Path is relative to the workspace, unless the file is the user's own.
	Path   string
	Loaded bool
	// Note says what a loaded file is, or which other file took the place of this one.
	Note string
	// Err is why the file cannot be used.
	Err error
}

// Files lists the instructions, rules, skills and saved prompts that a run in the workspace of ctx would find as it begins.
func (l *Library) Files(ctx context.Context) []File {
	_, files := l.instructions(ctx)
	skills, skipped := l.discover(ctx)
	for _, s := range skills {
		file := File{Path: s.file, Loaded: !l.noSkills, Note: "the skill " + s.Name}
		if l.noSkills {
			file.Note = "skills are turned off"
		} else if s.UserOnly {
			file.Note += ", for the user only"
		}
		files = append(files, file)
	}
	files = append(files, skipped...)
	commands := l.commands(ctx)
	for i, c := range commands {
		switch {
		case c.skill != nil:
		case c.err != nil:
			files = append(files, File{Path: c.Path, Err: c.err})
		case slices.ContainsFunc(commands[:i], c.sameName):
			files = append(files, File{Path: c.Path, Note: "another skill or saved prompt is named " + c.Name})
		default:
			files = append(files, File{Path: c.Path, Loaded: true, Note: "the saved prompt /" + c.Name})
		}
	}
	return files
}
