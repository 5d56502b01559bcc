package skill

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/architect-sdk/architect/internal/globs"
	"github.com/architect-sdk/architect/internal/text"
)

const nameLimit = 100

// parse reads a SKILL.md. Its front matter is only nearly YAML: people write "description: Ship it: tag, push"
// and "globs: *.py", which a YAML parser refuses.
func parse(content, folder string) (Skill, error) {
	fields, body, err := frontMatter(content)
	if err != nil {
		return Skill{}, err
	}
	s := Skill{
		Name:        cmp.Or(scalar(fields["name"]), text.Line(folder)),
		Description: scalar(fields["description"]),
		Globs:       list(fields["globs"]),
		Body:        strings.TrimSpace(body),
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

// frontMatter returns the lines of each top-level key, and the text that follows them all.
func frontMatter(content string) (fields map[string][]string, body string, err error) {
	first, rest, _ := strings.Cut(strings.TrimSpace(content), "\n")
	if strings.TrimSpace(first) != "---" {
		return nil, content, nil
	}
	fields = map[string][]string{}
	key, margin := "", -1
	for rest != "" {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		bare := strings.TrimSpace(line)
		indent := strings.Index(line, bare)
		if bare == "" || bare[0] == '#' && indent <= max(margin, 0) {
			continue
		}
		if margin < 0 {
			margin = indent
		}
		name, value, isKey := strings.Cut(bare, ":")
		name = strings.Trim(name, "\"' \t")
		switch {
		case indent <= margin && (bare == "---" || bare == "..."):
			return fields, rest, nil
		case indent <= margin && isKey && !strings.Contains(name, " "):
			key = strings.ToLower(name)
			fields[key] = []string{strings.TrimSpace(value)}
		default:
			fields[key] = append(fields[key], bare)
		}
	}
	return nil, "", errors.New("its front matter has no closing --- line")
}

// scalar joins the lines of a plain, quoted or block value.
func scalar(lines []string) string {
	if len(lines) > 1 {
		if header := uncomment(lines[0]); strings.IndexAny(header, "|>") == 0 && len(header) <= 3 {
			return text.Line(strings.Join(lines[1:], " "))
		}
	}
	return text.Line(unquote(uncomment(strings.TrimSpace(strings.Join(lines, " ")))))
}

// uncomment cuts at the first "# " that follows a space outside quotes, and so spares "C#" and "issue #12".
func uncomment(value string) string {
	from := 0
	if strings.IndexAny(value, `"'`) == 0 {
		from = strings.LastIndexByte(value, value[0])
	}
	if i := strings.Index(" "+value[from:], " # "); i >= 0 {
		value = value[:from+i]
	}
	return strings.TrimSpace(value)
}

func unquote(value string) string {
	if len(value) < 2 || value[0] != value[len(value)-1] {
		return value
	}
	inner := value[1 : len(value)-1]
	switch value[0] {
	case '\'':
		return strings.ReplaceAll(inner, "''", "'")
	case '"':
		if plain, err := strconv.Unquote(value); err == nil {
			return plain
		}
		return inner
	}
	return value
}

// list reads patterns from a list in either YAML form, or from one string with commas, semicolons or spaces before "*.".
func list(lines []string) (patterns []string) {
	var items []string
	for _, line := range lines {
		items = append(items, uncomment(strings.TrimPrefix(line, "- ")))
	}
	joined := strings.Trim(strings.Join(items, ","), ",")
	if strings.HasPrefix(joined, "[") && strings.HasSuffix(joined, "]") {
		joined = joined[1 : len(joined)-1]
	}
	depth := 0
	parts := strings.Map(func(r rune) rune {
		switch {
		case r == '{' || r == '[':
			depth++
		case r == '}' || r == ']':
			depth--
		case (r == ',' || r == ';') && depth == 0:
			return '\n'
		}
		return r
	}, joined)
	for part := range strings.Lines(strings.ReplaceAll(parts, " *.", "\n*.")) {
		if part = strings.Trim(part, "\"'“”‘’ \t\n"); part != "" && part != "null" && part != "~" {
			patterns = append(patterns, part)
		}
	}
	return patterns
}
