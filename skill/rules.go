package skill

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/frontmatter"
	"github.com/architect-sdk/architect/internal/globs"
	"github.com/architect-sdk/architect/tool/workspace"
)

// A rule is a file in .claude/rules or .cursor/rules.
type rule struct {
	Skill
	name    string // its path from the project's top
	applies occasion
	err     error
}

// An occasion is when a rule reaches the model.
type occasion int

const (
	always    occasion = iota
	byPath             // when a call touches a file that its globs match
	onRequest          // as a skill
)

func (r rule) heading() string { return "# Rule from " + r.file + "\n\n" }

func isMarkdown(name string) bool { return strings.EqualFold(path.Ext(name), ".md") }

func (l *Library) rules(ctx context.Context) []rule {
	ws := workspace.From(ctx)
	if ws == nil {
		return nil
	}
	f := l.findings(ctx)
	f.rulesOnce.Do(func() { f.rules = projectOf(ctx, ws).rules() })
	return f.rules
}

func (p project) rules() (rules []rule) {
	for _, dir := range append(p.above(), p.prefix) {
		for _, folder := range []string{".claude/rules", ".cursor/rules"} {
			for _, file := range frontmatter.ReadAll(p, path.Join(dir, folder), ".md", ".mdc") {
				r := rule{name: file.Path, err: file.Err}
				r.Name, r.Source, r.file, r.Dir = file.Stem(), Rule, p.shown(file.Path), p.shown(path.Dir(file.Path))
				if dir != p.prefix {
					r.workspacePath = strings.TrimPrefix(p.prefix, dir+"/")
				}
				if r.err == nil {
					r.err = r.parse(file.Content, folder == ".cursor/rules")
				}
				// Teams that use both editors often keep each rule twice.
				if r.err != nil || !slices.ContainsFunc(rules, r.repeats) {
					rules = append(rules, r)
				}
			}
		}
	}
	return rules
}

func (r rule) repeats(other rule) bool {
	return r.Body == other.Body && r.applies == other.applies && slices.Equal(r.Globs, other.Globs) && r.workspacePath == other.workspacePath
}

// parse reads a rule. One with no patterns always applies in Claude Code, and in Cursor waits to be asked for.
func (r *rule) parse(content string, forCursor bool) error {
	fields, body, err := frontmatter.Split(content)
	if err != nil {
		return err
	}
	if body == "" {
		return errors.New("it has no text")
	}
	r.Body, r.Description, r.Globs = body, fields.Text("description"), append(fields.List("paths"), fields.List("globs")...)
	switch {
	case forCursor && fields.Bool("alwaysapply", false):
	case len(r.Globs) > 0:
		r.applies = byPath
		if r.matcher, err = globs.Compile(r.Globs...); err != nil {
			return fmt.Errorf("its patterns: %w", err)
		}
	case forCursor:
		r.applies, r.UserOnly = onRequest, r.Description == ""
	}
	return nil
}
