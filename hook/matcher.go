package hook

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/globs"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/toolnames"
	"github.com/architect-sdk/architect/tool"
)

// A matcher picks tools by name. The zero matcher picks all of them.
type matcher []namePattern

type namePattern struct {
	source string
	regex  *regexp.Regexp // nil if it is only a glob
	glob   globs.Set
}

// compileMatcher reads a list of names, a regular expression or a glob. With anywhere, a regular expression may match
// a part of a name, as it does in Claude Code.
func compileMatcher(source string, anywhere bool) (m matcher, err error) {
	source = strings.TrimSpace(source)
	if source == "" || source == "*" {
		return nil, nil
	}
	sources := []string{source}
	if !strings.ContainsAny(source, `()[]{}\`) {
		sources = strings.FieldsFunc(source, func(r rune) bool { return r == '|' || r == ',' || r == ' ' })
	}
	if len(sources) == 0 {
		return nil, fmt.Errorf("matcher %q names no tool", source)
	}
	for _, each := range sources {
		expression := "^(?:" + each + ")$"
		if anywhere && regexp.QuoteMeta(each) != each {
			expression = each
		}
		regex, regexErr := regexp.Compile(expression)
		glob, globErr := globs.Compile(each)
		if regexErr != nil && (globErr != nil || strings.ContainsAny(each, "()|+")) {
			return nil, fmt.Errorf("matcher %q: %w", source, regexErr)
		}
		m = append(m, namePattern{each, regex, glob})
	}
	return m, nil
}

func (p namePattern) picks(name string) bool {
	return p.glob.Match(name) || p.regex != nil && p.regex.MatchString(name)
}

func (m matcher) picks(name string) bool {
	return m == nil || slices.ContainsFunc(m, func(p namePattern) bool { return p.picks(name) })
}

// warnOfUnknown tells the user of each part of the hook's matcher that can never pick a tool.
func (h *commandHook) warnOfUnknown(ctx context.Context, offered []tool.Spec) {
	known := slices.Concat(toolnames.BuiltIn(), toolnames.AllInClaude())
	for _, spec := range offered {
		known = append(append(known, spec.Name), toolnames.InClaude(spec.Name)...)
	}
	someAreUnlisted := slices.Contains(known, "use_tool") // MCP tools that are found on demand
	for _, pattern := range h.matcher {
		if slices.ContainsFunc(known, pattern.picks) || someAreUnlisted && strings.Contains(pattern.source, "mcp") {
			continue
		}
		Warn(ctx, "hook %s will not run for %q in its matcher, as no tool has such a name. %s", h.Name, pattern.source, text.Suggest(pattern.source, known))
	}
}
