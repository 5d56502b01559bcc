// Package frontmatter reads the keys at the top of a Markdown file. They are only nearly YAML: people write
// "description: Ship it: tag, push" and "globs: *.py", which a YAML parser refuses.
package frontmatter

import (
	"errors"
	"strconv"
	"strings"

	"github.com/architect-sdk/architect/internal/text"
)

// Fields holds the lines of each top-level key, by its name in lower case.
type Fields map[string][]string

// Split returns a file's front matter, if it has any, and the text that follows it.
func Split(content string) (fields Fields, body string, err error) {
	first, rest, _ := strings.Cut(strings.TrimSpace(content), "\n")
	if strings.TrimSpace(first) != "---" {
		return nil, strings.TrimSpace(content), nil
	}
	fields = Fields{}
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
			return fields, strings.TrimSpace(rest), nil
		case indent <= margin && isKey && !strings.Contains(name, " "):
			key = strings.ToLower(name)
			fields[key] = []string{strings.TrimSpace(value)}
		default:
			fields[key] = append(fields[key], bare)
		}
	}
	return nil, "", errors.New("its front matter has no closing --- line")
}

// Bool returns a key's value as a switch, or fallback if it is missing or is something else.
func (f Fields) Bool(key string, fallback bool) bool {
	switch strings.ToLower(f.Text(key)) {
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0":
		return false
	}
	return fallback
}

// Text joins the lines of a plain, quoted or block value.
func (f Fields) Text(key string) string {
	lines := f[key]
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

// List reads items from a list in either YAML form, or from one string with commas, semicolons or spaces before "*.".
func (f Fields) List(key string) (patterns []string) {
	var items []string
	for _, line := range f[key] {
		items = append(items, uncomment(strings.TrimPrefix(line, "- ")))
	}
	joined := strings.Trim(strings.Join(items, ","), ",")
	if strings.HasPrefix(joined, "[") && strings.HasSuffix(joined, "]") {
		joined = joined[1 : len(joined)-1]
	}
	depth := 0
	parts := strings.Map(func(r rune) rune {
		switch {
		case r == '{' || r == '[' || r == '(':
			depth++
		case r == '}' || r == ']' || r == ')':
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
