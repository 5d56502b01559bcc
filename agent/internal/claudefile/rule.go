package claudefile

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/internal/buildtools"
	"github.com/architect-sdk/architect/internal/globs"
	"github.com/architect-sdk/architect/internal/shellscan"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/toolnames"
)

// A Rule names some calls, as Bash(git push *) or Read(./payroll/**) does.
type Rule struct {
	Source string

	about   subject
	tool    *regexp.Regexp // for a whole tool
	pattern *regexp.Regexp // for commands and hosts
	path    string         // as it was written
	files   guard.Protector
	// sparesBuilds marks a rule such as Read(./node_modules/**). People write it to save tokens, and expect their builds to work.
	sparesBuilds bool
}

// subject is what a rule looks at.
type subject int

const (
	wholeTool subject = iota
	commands
	hosts
	reads
	writes
)

func parseRule(source string) (Rule, error) {
	r := Rule{Source: strings.TrimSpace(source)}
	name, detail, narrowed := strings.Cut(r.Source, "(")
	detail, closed := strings.CutSuffix(detail, ")")
	name, detail = strings.TrimSpace(name), strings.TrimSpace(detail)
	if narrowed && !closed {
		return r, errors.New("its bracket is not closed")
	}
	if detail == "" || detail == "*" {
		return r, r.setTool(name)
	}
	switch strings.ToLower(name) {
	case "bash", "run_command":
		r.about, r.pattern = commands, commandPattern(detail)
	case "webfetch", "fetch_page":
		host := strings.TrimSpace(strings.TrimPrefix(detail, "domain:"))
		if strings.Contains(host, "/") {
			return r, errors.New("name a host, as in WebFetch(domain:example.com)")
		}
		r.about, r.pattern = hosts, regexp.MustCompile("(?i)^"+wildcards(strings.TrimSuffix(host, "."))+`\.?$`)
	case "read", "grep", "glob", "ls", "read_file":
		err := r.setPath(detail)
		r.about, r.sparesBuilds = reads, buildtools.IsForBuilds(path.Base(strings.TrimRight(r.path, "/*")))
		return r, err
	case "edit", "write", "multiedit", "notebookedit", "edit_file", "write_file":
		r.about = writes
		return r, r.setPath(detail)
	case "agent", "task":
		r.tool = regexp.MustCompile("(?i)^" + wildcards(detail) + "$") // a sub-agent is a tool of its own name
	default:
		return r, fmt.Errorf("%s takes nothing in brackets here", name)
	}
	return r, nil
}

func (r *Rule) setTool(name string) error {
	if !strings.Contains(name, "*") && strings.HasPrefix(name, "mcp__") && strings.Count(name, "__") == 1 {
		name += "__*" // all of a server's tools
	}
	if strings.EqualFold(name, "Edit") {
		r.tool = regexp.MustCompile("^(?:Edit|Write)$") // as in Claude Code, where it stands for every tool that changes files
		return nil
	}
	r.tool = regexp.MustCompile("(?i)^" + wildcards(strings.ReplaceAll(name, ".", "_")) + "$")
	known := slices.Concat(toolnames.AllInClaude(), toolnames.BuiltIn())
	if !strings.HasPrefix(name, "mcp_") && !slices.ContainsFunc(known, r.tool.MatchString) {
		return errors.New(strings.TrimSpace("there is no such tool here. " + text.Suggest(name, toolnames.AllInClaude())))
	}
	return nil
}

func (r *Rule) setPath(pattern string) error {
	if strings.HasPrefix(pattern, "!") {
		return errors.New("a rule cannot make an exception to another")
	}
	r.path = pattern
	if !strings.ContainsAny(pattern, "[{") {
		r.path = strings.ReplaceAll(pattern, `\`, "/")
	}
	_, err := globs.Compile(r.path)
	return err
}

// wildcards returns a regular expression in which * stands for any text.
func wildcards(pattern string) string {
	return strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "?")), `\*`, ".*")
}

// commandPattern matches a whole command. Both "git push:*" and "git push *" match "git push" with any arguments or none.
func commandPattern(detail string) *regexp.Regexp {
	detail, rest := strings.Join(strings.Fields(detail), " "), ""
	for _, ending := range []string{":*", " *"} {
		if prefix, found := strings.CutSuffix(detail, ending); found {
			detail, rest = strings.TrimSpace(prefix), `(?:\s.*)?`
		}
	}
	return regexp.MustCompile("(?s)^" + wildcards(detail) + rest + "$")
}

// touches reports whether any part of an action is what the rule names. That is the test for a restriction.
func (r Rule) touches(ctx context.Context, action guard.Action) bool {
	effect := action.Effect
	switch r.about {
	case commands:
		c := effect.Command
		if c == nil {
			return false
		}
		parts := c.Parts
		if parts == nil {
			parts = shellscan.Command(ctx, *c, nil).Parts
		}
		return r.pattern.MatchString(strings.TrimSpace(c.Line)) || slices.ContainsFunc(parts, r.pattern.MatchString)
	case hosts:
		address, err := url.Parse(effect.URL)
		return action.Call.Name == "fetch_page" && err == nil && r.pattern.MatchString(address.Hostname())
	case reads:
		if r.spares(action) {
			return slices.ContainsFunc(effect.Reads, r.files.Protected(ctx))
		}
		return slices.ContainsFunc(effect.Files(), r.files.Protected(ctx)) // an edit shows the file too
	case writes:
		return slices.ContainsFunc(effect.Writes(), r.files.Protected(ctx))
	default:
		return !action.Observed && slices.ContainsFunc(namesOf(action), r.tool.MatchString)
	}
}

// spares reports whether the rule's files stay in an action's sight, and may be changed by it, as a build needs.
func (r Rule) spares(action guard.Action) bool {
	command := action.Effect.Command
	return r.sparesBuilds && (action.Observed || command != nil && !command.ReadOnly)
}

// namesOf returns all the names by which a rule may know an action's tool.
func namesOf(action guard.Action) []string {
	name := action.Call.Name
	names := append([]string{name}, toolnames.InClaude(name)...)
	switch {
	case action.Effect.Command != nil:
		names = append(names, toolnames.Command...)
	case name == "grep" || name == "search_code":
		names = append(names, "Read")
	case !slices.Contains(toolnames.BuiltIn(), name) && !strings.HasPrefix(name, "mcp_") && strings.Contains(string(action.Call.Args), `"task"`):
		names = append(names, toolnames.Subagent...)
	}
	return names
}
