package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/architect-sdk/architect/internal/diff"
	"github.com/architect-sdk/architect/internal/globs"
	"github.com/architect-sdk/architect/internal/ledger"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
)

// A rule is a built-in guardrail. One that was given a bad setting denies every call.
type rule struct {
	name  string
	err   error
	check func(context.Context, tool.Effect) Verdict
}

// Validate reports a bad setting.
func (r rule) Validate() error { return r.err }

func (r rule) Check(ctx context.Context, action Action) Verdict {
	if r.err != nil {
		return Verdict{Rule: r.name, Reason: "the rule is broken, so nothing may run: " + r.err.Error()}
	}
	verdict := r.check(ctx, action.Effect)
	verdict.Rule = r.name
	return verdict
}

func allow() Verdict { return Verdict{Decision: Allow} }

func deny(format string, args ...any) Verdict { return Verdict{Reason: fmt.Sprintf(format, args...)} }

// MaxFiles denies a change that would take a session past limit different files. A limit of 0 is none.
func MaxFiles(limit int) Guardrail {
	return limitRule("max_files_modified", "files changed", limit, func(ctx context.Context, done Tally, effect tool.Effect) (int, int) {
		fresh, account := map[string]bool{}, work.From(ctx).Ledger(ctx)
		for _, change := range effect.Changes {
			if !change.Ignored && !account.Counts(change.Path) {
				fresh[change.Path] = true
			}
		}
		return done.Files, len(fresh)
	})
}

// MaxLines denies a change that would take a session past limit lines added plus removed. A limit of 0 is none.
func MaxLines(limit int) Guardrail {
	return limitRule("max_lines_changed", "lines changed", limit, func(_ context.Context, done Tally, effect tool.Effect) (int, int) {
		return done.Lines, ledger.Lines(ledger.AllFromTool(effect.Changes))
	})
}

// MaxCommands denies commands once a session has run limit of them. A limit of 0 is none.
func MaxCommands(limit int) Guardrail {
	return limitRule("max_commands_executed", "commands", limit, func(_ context.Context, done Tally, effect tool.Effect) (int, int) {
		if effect.Command == nil {
			return done.Commands, 0
		}
		return done.Commands, 1
	})
}

func limitRule(name, unit string, limit int, count func(context.Context, Tally, tool.Effect) (used, more int)) Guardrail {
	var err error
	if limit < 0 {
		err = fmt.Errorf("%s: the limit is %d: use a positive number, or 0 for none", name, limit)
	}
	return rule{name, err, func(ctx context.Context, effect tool.Effect) Verdict {
		if limit == 0 {
			return allow()
		}
		done, err := Done(ctx)
		if err != nil {
			return deny("the session's record of changes and commands cannot be read: %v", err)
		}
		if used, more := count(ctx, done, effect); more > 0 && used+more > limit {
			return deny("the limit is %d %s in a session; %d are used and this call adds %d. Stay within it, or tell the user what is left to do",
				limit, unit, used, more)
		}
		return allow()
	}}
}

// A CodeRule is a pattern that added code should not hold.
type CodeRule struct {
	// Pattern is a regular expression. ^ and $ match at the ends of each line.
	Pattern string
	// Message tells the model what is wrong.
	Message string
	// Warn lets the change through with the message. Otherwise it is denied.
	Warn bool
}

// CodeRules checks the lines that a change adds, whichever tool or command makes it. Lines that were there already do
// not count, and nor do binary files.
func CodeRules(rules ...CodeRule) Guardrail {
	const name = "code_rules"
	rules = slices.Clone(rules)
	patterns := make([]*regexp.Regexp, len(rules))
	var errs error
	for i, r := range rules {
		var err error
		if patterns[i], err = regexp.Compile("(?m)" + r.Pattern); err != nil {
			errs = errors.Join(errs, fmt.Errorf("%s: pattern %q: %w", name, r.Pattern, err))
		} else if r.Pattern == "" {
			errs = errors.Join(errs, fmt.Errorf("%s: rule %d has no pattern", name, i+1))
		}
	}
	return rule{name, errs, func(_ context.Context, effect tool.Effect) Verdict {
		verdict := allow()
		if len(rules) == 0 { // finding the added lines is not free
			return verdict
		}
		var findings []string
		for where, added := range additions(effect) {
			for i, r := range rules {
				at := patterns[i].FindStringIndex(added)
				if at == nil || added == "" {
					continue
				}
				line, _, _ := strings.Cut(added[strings.LastIndex(added[:at[0]], "\n")+1:], "\n")
				message := cmp.Or(r.Message, "the code matches "+r.Pattern)
				findings = append(findings, fmt.Sprintf("%s (%s: %s)", message, where, text.Head(strings.TrimSpace(line), 160)))
				if !r.Warn {
					verdict.Decision = Deny
				}
			}
		}
		verdict.Reason = text.Ends(strings.Join(findings, "\n"), 4000)
		return verdict
	}}
}

// additions yields each file that an effect adds text to, and that text.
func additions(effect tool.Effect) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		deleted := map[string]bool{}
		for _, change := range effect.Changes {
			if change.Op == tool.Delete {
				deleted[string(change.Before)] = true
			}
		}
		for _, change := range effect.Changes {
			if moved := change.Op == tool.Create && deleted[string(change.After)]; !moved && !yield(change.Path, addedText(change)) {
				return
			}
		}
	}
}

func addedText(change tool.Change) string {
	if textfile.IsBinary(change.After) && (change.Op == tool.Create || textfile.IsBinary(change.Before)) && !utf8.Valid(change.After) {
		return ""
	}
	before, _ := textfile.Decode(change.Before) // it replaces what it cannot decode
	after, _ := textfile.Decode(change.After)
	added, _ := diff.Lines([]byte(before), []byte(after))
	return strings.Join(added, "\n")
}

func compilePaths(name string, patterns []string) (globs.Set, error) {
	if slices.Contains(patterns, "") {
		return globs.Set{}, fmt.Errorf("%s: a pattern is empty", name)
	}
	set, err := globs.CompileFold(patterns...)
	if err != nil {
		return set, fmt.Errorf("%s: %w", name, err)
	}
	return set, nil
}
