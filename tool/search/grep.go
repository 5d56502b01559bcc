package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/internal/grep"
	"github.com/architect-sdk/architect/internal/habit"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/tool"
)

const (
	defaultResults = 50
	maxResults     = 1000
	defaultContext = 2
	maxContext     = 20
	maxPattern     = 4 << 10
	maxOutput      = 128 << 10
)

type queryInput struct {
	Path          string `json:"path,omitempty"`
	FilePattern   string `json:"file_pattern,omitempty" jsonschema:"glob"`
	MaxResults    int    `json:"max_results,omitempty" jsonschema:"default 50"`
	CaseSensitive *bool  `json:"case_sensitive,omitempty" jsonschema:"default true"`
}

type grepInput struct {
	Text string `json:"text"`
	queryInput
}

// Grep returns grep, which finds the lines that contain a literal text.
func Grep() tool.Tool {
	return reading("grep", "Find the lines that contain a literal text, in a folder or a file.",
		func(in grepInput) string { return in.Path },
		func(ctx context.Context, s scope, in grepInput) (string, error) {
			found, err := s.search(ctx, literally(in.Text), 0, in.queryInput)
			if strings.HasPrefix(found, noMatches) && expressionSigns().MatchString(in.Text) {
				found += "\n[grep took the text literally. For a regular expression, use search_code.]"
			}
			return found, err
		}, habit.Accepted(toExpression))
}

// toExpression is for the grep of other agents, which takes a regular expression and can show the lines around a match.
func toExpression(args habit.Args) string {
	args.Rename("context_lines", "context", "-C")
	literal := args.Text("text")
	if literal != "" && args["pattern"] == nil && args["context_lines"] != nil {
		delete(args, "text")
		args.SetText("pattern", literally(literal))
	}
	if args["text"] != nil || args["pattern"] == nil {
		return ""
	}
	return "search_code"
}

// literally returns the expression that matches a text.
func literally(text string) string { return regexp.QuoteMeta(strings.TrimRight(text, "\r\n")) }

const noMatches = "No matches." + skippedHint

// expressionSigns matches what is common in regular expressions, and rare in the text that people search for.
var expressionSigns = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\[wWsSdDb.()\[\]{}*+?$|<>]|[.\])][*+?]|\||^\^|\$$|\[\^|\[\w*\w-\w|\[[A-Z][a-z]\]|\(\?|\{\d+,?\d*\}`)
})

type codeInput struct {
	Pattern      string `json:"pattern"`
	ContextLines *int   `json:"context_lines,omitempty" jsonschema:"default 2"`
	queryInput
}

// Code returns search_code, which finds the lines that match a regular expression, and shows those around them.
func Code() tool.Tool {
	return reading("search_code", "Find the lines that match a regular expression (RE2), with the lines around them.",
		func(in codeInput) string { return in.Path },
		func(ctx context.Context, s scope, in codeInput) (string, error) {
			around := defaultContext
			if in.ContextLines != nil {
				around = min(max(*in.ContextLines, 0), maxContext)
			}
			return s.search(ctx, in.Pattern, around, in.queryInput)
		})
}

// checked returns the expression to search for, or says in the model's terms what is wrong with it.
func checked(expr string, caseSensitive *bool) (string, error) {
	switch {
	case expr == "":
		return "", errors.New("there is nothing to search for: to list files use find_files")
	case len(expr) > maxPattern:
		return "", fmt.Errorf("the search is longer than %d bytes: search for part of it", maxPattern)
	case strings.Contains(expr, "\n") || needsLineEnd(expr):
		return "", errors.New("a search matches one line at a time: search for a single line")
	case caseSensitive != nil && !*caseSensitive:
		expr = "(?i)" + expr
	}
	if _, err := syntax.Parse(expr, syntax.Perl); err != nil {
		return "", fmt.Errorf("%w: RE2 has no lookaround or backreferences, and grep finds literal text", err)
	}
	return expr, nil
}

// needsLineEnd reports an expression that spells out a \n which every match must hold.
func needsLineEnd(expr string) bool {
	re, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return false
	}
	parts := []*syntax.Regexp{re}
	if re.Op == syntax.OpConcat {
		parts = re.Sub
	}
	return slices.ContainsFunc(parts, func(part *syntax.Regexp) bool { return part.Op == syntax.OpLiteral && slices.Contains(part.Rune, '\n') })
}

func (s scope) search(ctx context.Context, expr string, around int, in queryInput) (string, error) {
	pattern, err := checked(expr, in.CaseSensitive)
	if err != nil {
		return "", err
	}
	r := &report{around: around, limit: min(cmp.Or(max(in.MaxResults, 0), defaultResults), maxResults)}
	// One match more than is shown tells a capped result from a complete one.
	query := host.Search{Path: s.path, Pattern: pattern, Around: around, Limit: r.limit + 1}
	query.Take, query.Leave = s.globs(in.FilePattern)
	for found, err := range s.ws.Search(ctx, query) {
		switch {
		case err != nil:
			return "", err
		case found.Err != nil && !s.isDir:
			return "", fmt.Errorf("%s was not searched: %w", s.path, found.Err)
		case found.Path == "" && in.FilePattern != "":
			return fmt.Sprintf("No file was searched, as none matches the glob %q.%s%s", in.FilePattern, skippedHint, &r.failed), nil
		}
		if !r.add(found) {
			break
		}
	}
	return r.String(), nil
}

// A report words matches as grep does: path:line:text, with dashes for the lines around them.
type report struct {
	around, limit int

	text    strings.Builder
	matches int
	capped  bool
	pieces  string
	failed  unreadable
}

// add reports whether there is room for more.
func (r *report) add(file host.Found) bool {
	if file.Err != nil {
		r.failed.add(file.Path, file.Err)
	}
	if file.Pieces {
		r.pieces = file.Path
	}
	name, previous, lastMatch := oneLine(file.Path), -1, -1-maxContext
	for _, line := range file.Lines {
		full := r.matches == r.limit
		r.capped = r.text.Len() > maxOutput || full && (line.Match || line.Number > lastMatch+r.around)
		if r.capped {
			return false
		}
		if r.around > 0 && r.text.Len() > 0 && line.Number != previous+1 {
			r.text.WriteString("--\n")
		}
		mark := '-'
		previous = line.Number
		if line.Match {
			mark, lastMatch = ':', line.Number
			r.matches++
		}
		fmt.Fprintf(&r.text, "%s%c%d%c%s\n", name, mark, line.Number, mark, line.Text)
	}
	return true
}

func (r *report) String() string {
	text := cmp.Or(strings.TrimSuffix(r.text.String(), "\n"), noMatches)
	if r.capped {
		text += fmt.Sprintf("\n[Capped at %d matches, and there are more: narrow the search or raise max_results.]", r.matches)
	}
	if r.pieces != "" {
		text += fmt.Sprintf("\n[Lines over %d MB, as in %s, were searched in pieces, so ^ and $ may match inside them.]", grep.MaxLine>>20, oneLine(r.pieces))
	}
	return text + r.failed.String()
}
