package skill

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

const filesListed = 50

type request struct {
	Name   string `json:"name"`
	File   string `json:"file,omitempty" jsonschema:"Another file of the skill"`
	Offset int    `json:"offset,omitempty" jsonschema:"To continue a cut result"`
}

// Tool returns load_skill, which gives a skill's body or one of its other files. It is offered only if there are skills.
func (l *Library) Tool() tool.Tool {
	return tool.Func("load_skill", "Read a skill's instructions.", l.load, tool.ReadOnly(), tool.WithPreview(l.preview),
		func(spec *tool.Spec) {
			spec.Paged = true
			spec.Offered = func(ctx context.Context) bool {
				return slices.ContainsFunc(l.skills(ctx), func(s Skill) bool { return !s.UserOnly || wasCalled(ctx, s) })
			}
		})
}

// find returns the skill that a request names, and the path of the file in it, if any.
func (l *Library) find(ctx context.Context, in request) (s Skill, file string, err error) {
	skills := slices.DeleteFunc(l.List(ctx), func(s Skill) bool { return s.UserOnly && !wasCalled(ctx, s) })
	i := slices.IndexFunc(skills, func(s Skill) bool { return strings.EqualFold(s.Name, strings.TrimSpace(in.Name)) })
	if i < 0 {
		var names []string
		for _, s := range skills {
			names = append(names, s.Name)
		}
		return s, "", fmt.Errorf("there is no skill %q. The skills are: %s", in.Name, strings.Join(names, ", "))
	}
	s, file = skills[i], path.Clean(filepath.ToSlash(in.File))
	if s.Source != Home {
		file = strings.TrimPrefix(file, filepath.ToSlash(workspace.From(ctx).Dir())+"/")
	}
	switch file = strings.TrimPrefix(file, s.Dir+"/"); {
	case file == "." || strings.EqualFold(file, skillFile):
		return s, "", nil
	case s.Source == Rule:
		return s, "", fmt.Errorf("the skill %s has no other files", s.Name)
	case !filepath.IsLocal(file) || workspace.IsSecret(file):
		return s, "", fmt.Errorf("%s is off limits: give a path inside the skill's folder that is not a secret file", in.File)
	}
	return s, file, nil
}

func (l *Library) preview(ctx context.Context, in request) (tool.Effect, error) {
	s, file, err := l.find(ctx, in)
	if err != nil || file == "" || s.Source == Home || s.Source == Repository {
		return tool.Effect{}, err
	}
	resolved, err := workspace.From(ctx).Resolve(ctx, path.Join(s.Dir, file))
	if err != nil {
		return tool.Effect{}, err
	}
	return tool.Effect{Reads: []string{resolved}}, nil
}

// load marks a skill's body as lasting, as instructions hold for the rest of the task.
func (l *Library) load(ctx context.Context, in request) (tool.Result, error) {
	content, err := l.read(ctx, in)
	return tool.Result{Parts: []tool.Part{{Text: content, Lasting: in.File == ""}}}, err
}

func (l *Library) read(ctx context.Context, in request) (string, error) {
	s, file, err := l.find(ctx, in)
	switch {
	case err != nil:
		return "", err
	case file == "" && in.Offset == 0:
		deliver(ctx, s.heading())
		return s.firstPage(ctx), nil
	case file == "":
		return page(ctx, s.Body, in.Offset), nil
	}
	content, cut, err := textfile.Read(s.files(ctx), file)
	if err != nil {
		return "", fmt.Errorf("cannot read %s of the skill %s: %w", file, s.Name, err)
	}
	if cut {
		content += "\n[Cut: only the first 1 MB can be read.]"
	}
	return page(ctx, content, in.Offset), nil
}

func (s Skill) files(ctx context.Context) fs.FS {
	if s.Source == Home {
		return os.DirFS(s.Dir)
	}
	p := projectOf(ctx, workspace.From(ctx))
	if s.Source == Repository {
		sub, _ := fs.Sub(p, path.Join(p.prefix, s.Dir)) // as below
		return sub
	}
	sub, _ := fs.Sub(p.visible, s.Dir) // the folder was opened by this path before
	return sub
}

func (s Skill) heading() string { return "# Skill: " + s.Name + "\n\n" }

// firstPage is the start of the body, and the names of the skill's other files.
func (s Skill) firstPage(ctx context.Context) string {
	return s.heading() + page(ctx, s.Body, 0) + s.otherFiles(ctx)
}

func (s Skill) otherFiles(ctx context.Context) string {
	if s.Source == Rule {
		return ""
	}
	var names []string
	_ = fs.WalkDir(s.files(ctx), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == "." || strings.EqualFold(name, skillFile):
		case entry.IsDir() && (entry.Name()[0] == '.' || entry.Name() == "node_modules"):
			return fs.SkipDir
		case entry.IsDir() || workspace.IsSecret(name):
		case len(names) == filesListed:
			names = append(names, "and more")
			return fs.SkipAll
		default:
			names = append(names, name)
		}
		return nil
	})
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("\n\nOther files in %s, which load_skill reads: %s", s.Dir, strings.Join(names, ", "))
}

func page(ctx context.Context, content string, offset int) string {
	from := len(text.Head(content, max(0, offset)))
	part := text.Head(content[from:], tool.RoomFor(ctx).Fit(pageSize))
	if part == "" {
		return "[There is no more text.]"
	}
	if next := from + len(part); next < len(content) {
		return part + fmt.Sprintf("\n[Cut: call load_skill with offset %d for more.]", next)
	}
	return part
}
