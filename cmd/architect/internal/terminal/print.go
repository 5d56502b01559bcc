package terminal

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/cmd/architect/internal/report"
	"github.com/architect-sdk/architect/hook"
)

// PrintDiff ends a dry run. The diff is for a person to read: --json has it byte for byte.
func (u *UI) PrintDiff(diff string) {
	switch {
	case u.Stderr.Quiet:
	case diff == "":
		u.Stderr.Line(Dim, "no file would change")
	case u.Stderr.terminal:
		u.Stderr.Diff(diff)
	default:
		u.Stderr.EndLine()
		u.Stderr.Print(Plain, diff)
	}
}

// PrintAnswer prints the answer of a run that ended with runErr, unless the person has just watched it stream.
func (u *UI) PrintAnswer(answer string, display *Progress, runErr error) error {
	// Text that came with a call, or before the model failed, is no answer.
	hasAnswer := slices.Contains([]string{"llm_done", "max_steps", "max_tokens", "check_failed", "unfinished", "approval_unavailable"}, report.EndingOf(runErr).Reason)
	if !hasAnswer && !display.answered() || answer == "" || display.showed(answer) && u.Stdout.sameAs(u.Stderr) {
		return nil
	}
	_, err := io.WriteString(u.Stdout, strings.TrimSuffix(answer, "\n")+"\n")
	return err
}

// PrintWarnings returns a hook that prints warnings and nothing else.
func (u *UI) PrintWarnings() hook.Hook {
	return hook.Func(func(_ context.Context, e *hook.Event) error {
		if e.Kind == hook.Warning || e.Kind == hook.BudgetWarning {
			u.Stderr.Warn("%s", e.Text)
		}
		return nil
	})
}

// TitleShown is how many bytes of a title a table shows.
const TitleShown = 30

// MinuteLayout is how times are printed.
const MinuteLayout = "2006-01-02 15:04"
