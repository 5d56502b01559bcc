package cli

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
	failureShown = 200
)

// progress shows a run to a person, on stderr.
type progress struct {
	out       *stream
	showText  bool
	showSteps bool

	mu       sync.Mutex
	shown    strings.Builder // the text of the latest reply, as far as it has been printed
	complete bool            // the latest reply was a whole answer, though a check after it may have failed
	held     string          // text that may be the start of a key
}

func (a *app) progress(showText bool) *progress {
	return &progress{out: a.stderr, showText: showText && a.showsSteps(), showSteps: a.showsSteps()}
}

func (a *app) showsSteps() bool { return !a.stderr.quiet && a.cfg.Logging.Level != "warn" }

func (p *progress) Handle(_ context.Context, e *hook.Event) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	own := e.Source == provider.SourceAgent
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
		p.out.warn("%v; trying again in %s", e.Err, e.Duration.Round(100*time.Millisecond))
	case hook.Failover:
		p.out.warn("%v; switching to %s", e.Err, e.Model)
	case hook.Warning, hook.BudgetWarning:
		p.out.warn("%s", e.Text)
	default:
		if p.showSteps {
			p.step(e)
		}
	}
	return nil
}

func (p *progress) stream(delta string) {
	ready := p.out.secrets.mask(p.held + delta)
	keep := p.out.secrets.unfinished(ready)
	ready, p.held = ready[:len(ready)-keep], ready[len(ready)-keep:]
	p.shown.WriteString(delta)
	p.out.print(plain, ready)
}

func (p *progress) finishReply(response *provider.Response) {
	// Without streaming, what the model says beside its calls would otherwise never be seen.
	if response != nil && p.shown.Len() == 0 && len(response.Message.Calls()) > 0 {
		p.stream(response.Message.Text())
	}
	p.out.print(plain, p.held)
	p.held = ""
	p.out.endLine()
}

func (p *progress) answered() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.complete
}

// showed reports whether the answer was the last thing streamed.
func (p *progress) showed(answer string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.TrimSpace(p.shown.String()) == strings.TrimSpace(answer)
}

func (p *progress) step(e *hook.Event) {
	indent := ""
	if e.Parent != "" {
		indent = "  "
	}
	switch e.Kind {
	case hook.ToolStart:
		p.out.line(cyan, "%s› %s %s", indent, e.Call.Name, subject(e.Call))
	case hook.ToolResult:
		if e.Result.Failed {
			p.out.line(red, "%s✗ %s %s: %s", indent, clip(e.Call.Name, subjectShown), subject(e.Call), clip(e.Result.Text(), failureShown))
		}
	case hook.Check:
		if e.Err != nil {
			p.out.line(red, "✗ %s", e.Text)
		} else {
			p.out.line(green, "✓ %s", e.Text)
		}
	case hook.ContextCompress:
		p.out.line(dim, "%s%s", indent, e.Text)
	default:
	}
}

// subject returns the argument that best says what a call is about.
func subject(call *tool.Call) string {
	var args struct{ Command, Text, Pattern, Path, URL, Query, Name, Ref, Task, Note string }
	_ = json.Unmarshal(call.Args, &args) // a field of another type is just not shown
	return clip(cmp.Or(args.Command, args.Text, args.Pattern, args.Path, args.URL, args.Query, args.Name, args.Ref, args.Task, args.Note), subjectShown)
}
