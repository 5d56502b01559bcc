// Package search has the tools that find things in a workspace: list_files, find_files, grep, search_code and
// git_changes. They work in the workspace that workspace.From finds in the context, and change nothing.
//
// They leave out secret files and what a guardrail hides. Below the path that they are given, they also skip
// what .gitignore files name, dependency folders and links. Results come in a stable order and say when they are capped.
//
// git_changes runs no hook, diff driver or pager. To compare a submodule, or a file behind a filter such as Git LFS, it
// runs git in the sandbox, read-only. With no sandbox it leaves those out, and says so.
package search

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/architect-sdk/architect/internal/habit"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/lookalike"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
)

// Tools returns all five tools.
func Tools() []tool.Tool {
	return []tool.Tool{List(), Find(), Grep(), Code(), GitChanges()}
}

// A scope is the file or folder that a call looks at.
type scope struct {
	ws            *work.Space
	path          string
	exists, isDir bool
}

// reading makes a read-only tool that looks at the path that where picks from its input.
func reading[In any](name, description string, where func(In) string, run func(context.Context, scope, In) (string, error), options ...tool.Option) tool.Tool {
	locate := func(ctx context.Context, in In) (s scope, err error) {
		s.ws = work.From(ctx)
		if s.ws == nil {
			return s, errors.New("this run has no workspace, so it has no files")
		}
		entry, err := s.ws.LookAt(work.ReachOutside(ctx), where(in), host.Look{})
		s.path, s.exists, s.isDir = entry.Path, entry.Exists, entry.Stamp.Mode.IsDir()
		return s, err
	}
	preview := func(ctx context.Context, in In) (tool.Effect, error) {
		s, err := locate(ctx, in)
		return tool.Effect{Reads: []string{s.path}}, err
	}
	options = append([]tool.Option{tool.ReadOnly(), tool.WithPreview(preview), habit.Accepted(nil)}, options...)
	return tool.Func(name, description, func(ctx context.Context, in In) (string, error) {
		s, err := locate(ctx, in)
		if err != nil {
			return "", err
		}
		if s.path != "." && s.ws.Hidden(ctx, s.path) {
			return "", fmt.Errorf("%s is off limits in this run", where(in))
		}
		if !s.exists {
			if twin, ok := lookalike.Find(s.ws.FS(ctx), s.path, func(path string) bool { return s.ws.Hidden(ctx, path) }); ok {
				return "", fmt.Errorf("%s does not exist, but %s", where(in), twin)
			}
			return "", host.Explain(s.path, fs.ErrNotExist)
		}
		if host.IsAbs(s.path) {
			ctx = work.ReachOutside(ctx)
		}
		return run(ctx, s, in)
	}, options...)
}

// globs splits a list of globs, with commas between them and ! before one to leave out.
func (s scope) globs(pattern string) (take, leave []string) {
	if pattern == "" || pattern == "*" {
		return nil, nil
	}
	for _, part := range splitGlobs(pattern) {
		if part, negated := strings.CutPrefix(strings.TrimSpace(part), "!"); negated && part != "" {
			leave = append(leave, part)
		} else if part != "" {
			take = append(take, strings.TrimPrefix(part, s.ws.Dir()))
		}
	}
	if len(take) > 0 && strings.Contains(pattern, ",") { // a name may hold a comma
		take = append(take, pattern)
	}
	return take, leave
}

// splitGlobs splits at the commas outside braces and brackets.
func splitGlobs(list string) []string {
	depth := 0
	var parts []string
	start := 0
	for i, c := range list {
		switch {
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		case c == ',' && depth == 0:
			parts, start = append(parts, list[start:i]), i+1
		}
	}
	return append(parts, list[start:])
}

// unreadable collects what a call could not read, so that "no match" is never a false answer.
type unreadable struct {
	count int
	first []string
}

func (u *unreadable) add(name string, err error) {
	if fault, ok := errors.AsType[*fs.PathError](err); ok {
		err = fault.Err
	}
	u.count++
	if u.count <= 5 {
		u.first = append(u.first, fmt.Sprintf("%s (%v)", oneLine(name), err))
	}
}

func (u *unreadable) String() string {
	if u.count == 0 {
		return ""
	}
	return fmt.Sprintf("\n[%d could not be read, such as %s]", u.count, strings.Join(u.first, ", "))
}

// oneLine keeps an odd file name from passing for several results.
func oneLine(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) || !utf8.ValidString(name) {
		return strconv.Quote(name)
	}
	return name
}

const skippedHint = " Ignored and dependency folders are skipped unless path names one."
