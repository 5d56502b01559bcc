package terminal

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/config"
	evalreport "github.com/architect-sdk/architect/eval/report"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// ListSessions prints the saved sessions.
func (u *UI) ListSessions(ctx context.Context) error {
	sessions, err := u.Config.Summaries(ctx)
	var rows [][]string
	for _, s := range sessions {
		rows = append(rows, []string{
			s.ID, s.Updated.Local().Format(MinuteLayout), statusOf(s), Dollars(s.USD), Clip(filepath.Base(s.Workspace), 12), Clip(s.Title, TitleShown),
		})
	}
	if len(rows) == 0 && err == nil {
		u.Stderr.Line(Plain, "no saved sessions")
	}
	u.Stdout.Table(rows)
	return err
}

func statusOf(s config.Summary) string {
	switch {
	case s.Damaged:
		return "damaged"
	case s.Status == agent.Succeeded:
		return "success"
	}
	return cmp.Or(string(s.Stop), string(s.Status), "no ending")
}

// Dollars prints an amount that may not be known.
func Dollars(usd *float64) string {
	if usd == nil {
		return "$?"
	}
	return provider.USD(*usd).String()
}

// Replay prints a stored session as the chat showed it. With full, no output and no diff is cut.
func (s *Stream) Replay(r *evalreport.Report, full bool) {
	if len(r.Timeline) == 0 || len(r.Timeline[0].Heard) == 0 {
		s.Line(Bold, "> %s", r.Task)
	}
	attempt := ""
	for i, step := range r.Timeline {
		if step.Attempt != attempt && step.Attempt != "" {
			s.Line(Dim, "\nattempt %s", step.Attempt)
		}
		attempt = step.Attempt
		for _, remark := range step.Heard {
			s.replayRemark(remark, i == 0, full)
		}
		if strings.TrimSpace(step.Text) != "" {
			s.Printf("\n")
			s.Markdown(step.Text)
		}
		for _, call := range step.Calls {
			s.replayCall(call, full)
		}
		for _, d := range step.Diffs {
			s.replayDiff(d, full)
		}
	}
	ending := strings.TrimSuffix(string(r.Status)+", "+r.StopReason, ", ")
	s.Line(Dim, "\n%s · %s · %s changed · %s", ending, cmp.Or(strings.Join(r.Models, ", "), "no model"), Count(len(r.Changes), "file"), Dollars(r.Cost.USD))
	if r.Error != "" {
		s.Line(Red, "%s", r.Error)
	}
}

func (s *Stream) replayRemark(remark evalreport.Remark, first, full bool) {
	switch {
	case remark.From == "" && first:
		s.Line(Bold, "> %s", remark.Text)
	case remark.From == "":
		s.Line(Bold, "\n> %s", remark.Text)
	case full:
		s.Line(Dim, "%s: %s", remark.From, remark.Text)
	default:
		s.Line(Dim, "%s: %s", remark.From, Clip(remark.Text, FailureShown))
	}
	for _, name := range remark.Attached {
		s.Line(Dim, "attached %s", name)
	}
}

func (s *Stream) replayCall(call evalreport.Call, full bool) {
	if full {
		s.Line(Cyan, "› %s %s", call.Tool, call.Arguments)
		s.Line(Dim, "%s", call.Output)
		return
	}
	s.rows(s.row(Cyan, "› "+call.Tool+" "+OneLine(call.Subject)))
	output := successOutput(call.Output)
	switch {
	case call.Failed:
		for _, line := range linesThatMatter(output, failureLines) {
			s.Line(Red, "  %s", text.Head(line, 2*FailureShown))
		}
	case call.Tool == "run_command":
		for _, line := range lastOf(output, successLines) {
			s.rows(s.row(Dim, "  "+line))
		}
	}
}

func (s *Stream) replayDiff(d evalreport.Diff, full bool) {
	if full {
		s.Diff(d.Text)
		return
	}
	note := opNotes[d.Op]
	if d.Undone {
		note += " (undone)"
	}
	s.rows(s.shortFileDiff("  ", d.Path+note, d.Text, diffLines)...)
}

// ShowStat prints how many lines each change adds and removes.
func (s *Stream) ShowStat(changes []tool.Change) {
	var rows [][]string
	added, removed := 0, 0
	for _, change := range changes {
		c := evalreport.Count(change)
		added, removed = added+c.Added, removed+c.Removed
		row := []string{fmt.Sprintf("+%d", c.Added), fmt.Sprintf("-%d", c.Removed), c.Path + opNotes[c.Op]}
		if c.Added+c.Removed == 0 { // as for an image
			row[0], row[1] = "", ""
		}
		rows = append(rows, row)
	}
	s.Table(append(rows, []string{fmt.Sprintf("+%d", added), fmt.Sprintf("-%d", removed), "in " + Count(len(changes), "file")}))
}
