package terminal

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

const (
	subjectShown = 56 // bytes, so that a call's line fits in 80 columns
	// FailureShown is how many bytes of a failed call's result are printed.
	FailureShown = 200

	diffLines    = 10 // of each file
	failureLines = 10
	successLines = 3
)

// Progress shows a run to a person, on stderr. A file or a pipe gets the model's text as it is and a line for each call.
// A terminal gets rendered Markdown, reasoning, diffs and commands' output, and below them the live rows.
type Progress struct {
	ui        *UI
	out       *Stream
	showText  bool
	showSteps bool

	mu             sync.Mutex
	shown          strings.Builder // the text of the latest reply, as far as it has been printed
	complete       bool            // the latest reply was a whole answer, though a check after it may have failed
	reply, thought markdown
	seen           []string // the calls whose whole diff was shown for approval
	live           live
	waiting        []string
	onScreen       bool   // the chat's screen draws the live rows
	closeFooter    func() // set while a footer does
}

// Progress returns the hook that shows a run, with or without the model's text.
func (u *UI) Progress(showText bool) *Progress {
	u.display = &Progress{
		ui: u, out: u.Stderr, showText: showText && u.showsSteps(), showSteps: u.showsSteps(),
		reply: markdown{out: u.Stderr}, thought: markdown{out: u.Stderr, base: Dim},
	}
	return u.display
}

func (u *UI) showsSteps() bool { return !u.Stderr.Quiet && u.Config.Logging.Level != "warn" }

// Handle implements [hook.Hook].
func (p *Progress) Handle(ctx context.Context, e *hook.Event) error {
	if e.Parent == "" && !p.onScreen {
		p.followRun(e.Kind)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.out.redraws {
		p.track(ctx, e)
	}
	switch e.Kind {
	case hook.PreLLMCall, hook.Text, hook.Reasoning, hook.PostLLMCall:
		if e.Source == provider.SourceAgent {
			p.followReply(e)
		}
	case hook.Retry:
		p.out.Warn("%v; trying again in %s", e.Err, e.Duration.Round(100*time.Millisecond))
	case hook.Failover:
		p.out.Warn("%v; switching to %s", e.Err, e.Model)
	case hook.Warning, hook.BudgetWarning:
		p.out.Warn("%s", e.Text)
	default:
		if p.showSteps && (!p.out.redraws || !p.followHelpers(e)) {
			p.step(e)
		}
	}
	return nil
}

// followRun keeps a footer open for the length of a run.
func (p *Progress) followRun(kind hook.Kind) {
	switch {
	case kind == hook.SessionStart && p.closeFooter == nil && p.showSteps && p.out.redraws:
		p.Begin()
		p.closeFooter = p.ui.openFooter(p.footerRows)
	case kind == hook.SessionEnd && p.closeFooter != nil:
		p.End()
		p.closeFooter()
		p.closeFooter = nil
	}
}

func (p *Progress) followReply(e *hook.Event) {
	switch e.Kind {
	case hook.PreLLMCall:
		p.complete = false
		p.shown.Reset()
	case hook.Reasoning:
		if p.showText && p.out.terminal {
			p.thought.write(e.Text)
		}
	case hook.Text:
		p.stream(e.Text)
	default:
		if e.Response != nil {
			message := e.Response.Message
			p.complete = !message.Partial && len(message.Calls()) == 0
			// Without streaming, what the model says beside its calls would otherwise never be seen.
			if p.shown.Len() == 0 && (len(message.Calls()) > 0 || p.out.terminal && p.out.sameAs(p.ui.Stdout)) {
				p.stream(message.Text())
			}
		}
		p.thought.finish()
		p.reply.finish()
		p.out.EndLine()
	}
}

func (p *Progress) stream(delta string) {
	if !p.showText || delta == "" {
		return
	}
	first := p.shown.Len() == 0
	p.shown.WriteString(delta)
	if !p.out.terminal {
		p.out.Print(Plain, delta)
		return
	}
	p.thought.finish()
	if first && p.onScreen {
		p.out.rows("")
	}
	p.reply.write(delta)
}

// Markdown prints a whole text as a reply is printed.
func (s *Stream) Markdown(source string) {
	if !s.terminal {
		s.Line(Plain, "%s", source)
		return
	}
	whole := markdown{out: s}
	whole.write(source)
	whole.finish()
}

func (p *Progress) answered() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.complete
}

// showed reports whether the answer was the last thing streamed.
func (p *Progress) showed(answer string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.TrimSpace(p.shown.String()) == strings.TrimSpace(answer)
}

// approved notes that the person has just read an action's diff. P may be nil.
func (p *Progress) approved(action guard.Action) {
	if p != nil && len(action.Effect.Changes) > 0 {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.seen = append(lastOf(p.seen, 16), action.Call.ID)
	}
}

func (p *Progress) step(e *hook.Event) {
	indent := ""
	if e.Parent != "" {
		indent = "  "
	}
	switch e.Kind {
	case hook.ToolStart:
		if p.out.terminal {
			p.out.rows(p.out.row(Cyan, indent+"› "+p.title(e.Call)))
		} else {
			p.out.Line(Cyan, "%s› %s %s", indent, e.Call.Name, Clip(e.Call.Subject(), subjectShown))
		}
	case hook.ToolResult:
		p.result(indent, e)
	case hook.Check:
		if e.Err != nil {
			p.out.Line(Red, "✗ %s", e.Text)
			if e.Source != provider.SourceEval { // a judge's text has its reasons
				for _, line := range linesThatMatter(outputLines(e.Err.Error()), 2*failureLines) {
					p.out.Line(Plain, "  %s", text.Head(line, 2*FailureShown))
				}
			}
		} else {
			p.out.Line(Green, "✓ %s", e.Text)
		}
	case hook.ContextCompress:
		p.out.Line(Dim, "%s%s", indent, e.Text)
	default:
	}
}

func (p *Progress) title(call *tool.Call) string {
	return Clip(call.Name, subjectShown) + " " + Clip(p.out.safe(call.Subject()), 4*subjectShown)
}

func (p *Progress) result(indent string, e *hook.Event) {
	detailed := p.out.terminal && e.Effect != nil
	switch ran := detailed && e.Effect.Command != nil && e.Duration > 0; {
	case ran && e.Result.Failed:
		p.out.rows(p.out.row(Red, indent+"✗ "+p.title(e.Call)))
		for _, line := range linesThatMatter(outputLines(e.Result.Text()), failureLines) {
			p.out.rows(p.out.wrap(indent+"  ", indent+tab, text.Head(p.out.safe(line), 2*FailureShown))...)
		}
		p.offerRest(indent, len(outputLines(e.Result.Text()))-failureLines)
	case ran:
		output := successOutput(e.Result.Text())
		for _, line := range lastOf(output, successLines) {
			p.out.rows(p.out.row(Dim, indent+"  "+line))
		}
		p.offerRest(indent, len(output)-successLines)
	case e.Result.Failed:
		p.out.Line(Red, "%s✗ %s %s: %s", indent, Clip(e.Call.Name, subjectShown), Clip(e.Call.Subject(), subjectShown), Clip(e.Result.Text(), FailureShown))
		return
	}
	if lines := diffLines; detailed {
		if slices.Contains(p.seen, e.Call.ID) {
			lines = 0
		}
		p.out.rows(p.out.shortDiff(indent+"  ", e.Effect.Changes, lines)...)
	}
}

func (p *Progress) offerRest(indent string, linesLeftOut int) {
	if p.onScreen && linesLeftOut > 1 {
		p.out.rows(p.out.row(Dim, indent+"  (Ctrl+O shows all of it)"))
	}
}

// ShowOutput prints all that a command has printed.
func (s *Stream) ShowOutput(output string) {
	if strings.TrimSpace(output) == "" {
		s.Line(Dim, "no output")
		return
	}
	s.exact(Plain, strings.TrimRight(output, "\n"))
}

// successOutput leaves out the exit code, which says nothing new.
func successOutput(result string) []string {
	return slices.DeleteFunc(outputLines(result), func(line string) bool { return line == "[exit code 0]" })
}
