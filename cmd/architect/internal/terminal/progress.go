package terminal

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"sync"
	"time"

	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

const (
	subjectShown = 56 // bytes, so that a call's line fits in 80 columns
	// FailureShown is how many bytes of a failed call's result are printed.
	FailureShown = 200
)

// Progress shows a run to a person, on stderr.
type Progress struct {
	out       *Stream
	showText  bool
	showSteps bool

	mu            sync.Mutex
	stopCountdown func()
	shown         strings.Builder // the text of the latest reply, as far as it has been printed
	complete      bool            // the latest reply was a whole answer, though a check after it may have failed
}

// Progress returns the hook that shows a run, with or without the model's text.
func (u *UI) Progress(showText bool) *Progress {
	return &Progress{out: u.Stderr, showText: showText && u.showsSteps(), showSteps: u.showsSteps()}
}

func (u *UI) showsSteps() bool { return !u.Stderr.Quiet && u.Config.Logging.Level != "warn" }

// Handle implements [hook.Hook].
func (p *Progress) Handle(ctx context.Context, e *hook.Event) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	own := e.Source == provider.SourceAgent
	if p.stopCountdown != nil && e.Kind != hook.PreLLMCall { // that one announces the next attempt before the wait
		p.stopCountdown()
		p.stopCountdown = nil
	}
	switch e.Kind {
	case hook.PreLLMCall:
		if own {
			p.complete = false
			p.shown.Reset()
		}
	case hook.Text:
		if own && p.showText {
			p.stream(e.Text)
		}
	case hook.PostLLMCall:
		if own && e.Response != nil {
			p.complete = !e.Response.Message.Partial && len(e.Response.Message.Calls()) == 0
		}
		if own && p.showText {
			p.finishReply(e.Response)
		}
	case hook.Retry:
		p.out.Warn("%v; trying again in %s", e.Err, e.Duration.Round(100*time.Millisecond))
		p.stopCountdown = p.out.countdown(ctx, e.Duration)
	case hook.Failover:
		p.out.Warn("%v; switching to %s", e.Err, e.Model)
	case hook.Warning, hook.BudgetWarning:
		p.out.Warn("%s", e.Text)
	default:
		if p.showSteps {
			p.step(e)
		}
	}
	return nil
}

func (p *Progress) stream(delta string) {
	p.shown.WriteString(delta)
	p.out.Print(Plain, delta)
}

func (p *Progress) finishReply(response *provider.Response) {
	// Without streaming, what the model says beside its calls would otherwise never be seen.
	if response != nil && p.shown.Len() == 0 && len(response.Message.Calls()) > 0 {
		p.stream(response.Message.Text())
	}
	p.out.EndLine()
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

func (p *Progress) step(e *hook.Event) {
	indent := ""
	if e.Parent != "" {
		indent = "  "
	}
	switch e.Kind {
	case hook.ToolStart:
		p.out.Line(Cyan, "%s› %s %s", indent, e.Call.Name, subject(e.Call))
	case hook.ToolResult:
		if e.Result.Failed {
			p.out.Line(Red, "%s✗ %s %s: %s", indent, Clip(e.Call.Name, subjectShown), subject(e.Call), Clip(e.Result.Text(), FailureShown))
		}
	case hook.Check:
		if e.Err != nil {
			p.out.Line(Red, "✗ %s", e.Text)
		} else {
			p.out.Line(Green, "✓ %s", e.Text)
		}
	case hook.ContextCompress:
		p.out.Line(Dim, "%s%s", indent, e.Text)
	default:
	}
}

// subject returns the argument that best says what a call is about.
func subject(call *tool.Call) string {
	var args struct{ Command, Text, Pattern, Path, URL, Query, Name, Ref, Task, Note string }
	_ = json.Unmarshal(call.Args, &args) // a field of another type is just not shown
	return Clip(cmp.Or(args.Command, args.Text, args.Pattern, args.Path, args.URL, args.Query, args.Name, args.Ref, args.Task, args.Note), subjectShown)
}
