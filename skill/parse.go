package skill

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/architect-sdk/architect/internal/frontmatter"
	"github.com/architect-sdk/architect/internal/globs"
	"github.com/architect-sdk/architect/internal/text"
)

const nameLimit = 100

// parse reads a SKILL.md, or a saved prompt, which has the same form.
func parse(content, folder string) (Skill, error) {
	fields, body, err := frontmatter.Split(content)
	if err != nil {
		return Skill{}, err
	}
	s := Skill{
		Name:          cmp.Or(fields.Text("name"), text.Line(folder)),
		Description:   fields.Text("description"),
		Globs:         append(fields.List("globs"), fields.List("paths")...),
		Body:          body,
		UserOnly:      fields.Bool("disable-model-invocation", false),
		ModelOnly:     !fields.Bool("user-invocable", true),
		argumentNames: strings.Fields(strings.Join(fields.List("arguments"), " ")),
		hint:          fields.Text("argument-hint"),
	}
	if s.Body == "" && s.Description == "" {
		return s, errors.New("it has neither a description nor a body")
	}
	if len(s.Name) > nameLimit {
		return s, fmt.Errorf("its name is over %d bytes", nameLimit)
	}
	if s.Description == "" {
		first, _, _ := strings.Cut(s.Body, "\n")
		s.Description = text.Line(strings.TrimLeft(first, "# "))
	}
	if s.matcher, err = globs.Compile(s.Globs...); err != nil {
		return s, fmt.Errorf("globs: %w", err)
	}
	return s, nil
}
