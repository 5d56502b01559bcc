package terminal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/cmd/architect/internal/report"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool/interact"
	"github.com/architect-sdk/architect/tool/shell"
)

const (
	frameTime   = 100 * time.Millisecond
	outputRows  = 5
	todosShown  = 6
	outputBytes = 8 << 10
)

// live is what the rows at the bottom show of the work under way. They are redrawn, and never reach the scrollback.
type live struct {
	began    time.Time // zero while nothing runs
	activity string
	retryAt  time.Time
	output   string // the end of what the running command has printed
	todos    []interact.Todo
	helpers  []helper

	context, cost string
	jobsIn        context.Context
}

// Begin starts the status line's clock.
func (p *Progress) Begin() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.live.began, p.live.activity = time.Now(), "Working"
}

// End prints what was only in the live rows, and empties them.
func (p *Progress) End() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.thought.finish()
	p.reply.finish()
	p.out.rows(p.out.checklistRows(p.live.todos)...)
	p.live = live{context: p.live.context, cost: p.live.cost, jobsIn: p.live.jobsIn}
}

// Measure sets what the status line says of a session. Ctx is where its jobs are found.
func (p *Progress) Measure(ctx context.Context, session *agent.Session, model provider.Model) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.measure(ctx, session, model)
}

func (p *Progress) measure(ctx context.Context, session *agent.Session, model provider.Model) {
	listing, _ := cost.Find(model)
	p.live.context, p.live.cost, p.live.jobsIn = "", "", ctx
	if tokens, window := session.Tokens(), cmp.Or(model.Window, listing.Model.Window); tokens > 0 && window > 0 {
		p.live.context = fmt.Sprintf("%d%% context", (100*tokens+window-1)/window)
	} else if tokens > 0 {
		p.live.context = fmt.Sprintf("%.1fk tokens", float64(tokens)/1000)
	}
	if spent := report.CostsOf(session, p.ui.prices); p.ui.Config.Costs.Enabled && spent.Total > 0 && spent.USD != nil {
		p.live.cost = provider.USD(*spent.USD).String()
	}
}

func (p *Progress) track(ctx context.Context, e *hook.Event) {
	l := &p.live
	if len(l.helpers) > 0 {
		l.activity = Count(len(l.helpers), "sub-agent")
		if e.Subagent || len(l.helpers) > 1 {
			return
		}
	}
	switch e.Kind {
	case hook.PreLLMCall, hook.PostLLMCall:
		if l.activity = "Waiting"; e.Kind == hook.PostLLMCall {
			l.activity = "Working"
		}
		if session := agent.Current(ctx); session != nil && e.Parent == "" && e.Source == provider.SourceAgent {
			p.measure(ctx, session, e.Model)
		}
	case hook.Reasoning:
		l.activity = "Thinking"
	case hook.Text:
		l.activity = "Writing"
	case hook.ToolArguments:
		l.activity = "Preparing " + e.Call.Name
	case hook.Retry:
		l.retryAt = time.Now().Add(e.Duration)
	case hook.ToolStart:
		if l.activity, l.output = "Running "+e.Call.Name, ""; e.Effect != nil && e.Effect.Command != nil {
			l.activity = "Running a command"
		}
	case hook.ToolProgress:
		l.output += e.Text
		l.output = strings.ToValidUTF8(l.output[max(0, len(l.output)-outputBytes):], "")
	case hook.ToolResult, hook.Check:
		l.activity, l.output = "Working", ""
	default:
	}
}

// holdChecklist keeps a checklist in the live rows until the run ends, and reports false if there are none. P may be nil.
func (p *Progress) holdChecklist(todos []interact.Todo) bool {
	if p == nil || !p.out.redraws {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.live.began.IsZero() {
		p.live.todos = todos
	}
	return !p.live.began.IsZero()
}

func (p *Progress) busy() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.live.began.IsZero()
}

// liveRows returns the text that is still streaming, the running command's last lines, and the checklist.
func (p *Progress) liveRows() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	var rows []string
	for _, row := range append(p.thought.pending(), p.reply.pending()...) {
		rows = append(rows, ansi.Truncate(row, p.out.width(), "…"))
	}
	for _, line := range lastOf(outputLines(p.live.output), outputRows) {
		rows = append(rows, p.out.row(Dim, "  "+line))
	}
	rows = append(rows, p.helperRows()...)
	todos := p.live.todos
	next := slices.IndexFunc(todos, func(todo interact.Todo) bool { return todo.Status != interact.Done })
	todos = todos[max(0, min(next-1, len(todos)-todosShown)):]
	rows = append(rows, p.out.checklistRows(todos[:min(len(todos), todosShown)])...)
	for _, message := range p.waiting {
		rows = append(rows, p.out.row(Yellow, "waiting: "+Clip(message, 4*p.out.width())))
	}
	return rows
}

// ShowWaiting lists, above the editor, the messages that the agent has not got yet.
func (p *Progress) ShowWaiting(messages []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting = messages
}

const escapeSends = "Esc sends now"

func (p *Progress) escapeHint() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.waiting) > 0 {
		return escapeSends
	}
	return "Esc stops"
}

// statusRow tells of the work under way, or between turns of idle. Hint is added if there is room.
func (p *Progress) statusRow(idle, hint string) string {
	p.mu.Lock()
	l := p.live
	p.mu.Unlock()
	lead, facts := idle, []string{l.context, l.cost}
	if !l.began.IsZero() {
		spinner, elapsed := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"), time.Since(l.began)
		if wait := time.Until(l.retryAt); wait > 0 {
			l.activity = "Trying again in " + wait.Round(time.Second).String()
		}
		lead = string(spinner[int(elapsed/frameTime)%len(spinner)]) + " " + l.activity
		facts = slices.Insert(facts, 0, elapsed.Truncate(time.Second).String())
	}
	if l.jobsIn != nil {
		if n := len(shell.Jobs(l.jobsIn)); n > 0 {
			facts = append(facts, Count(n, "job"))
		}
	}
	tail := ""
	for _, fact := range slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }) {
		tail += " · " + fact
	}
	lead, width := p.out.safe(lead), p.out.width()
	switch {
	case hint == escapeSends && ansi.StringWidth(lead+tail+" · "+hint) > width: // nothing else would tell of it
		tail = " · " + hint
	case hint != "" && ansi.StringWidth(lead+tail+" · "+hint) <= width:
		tail += " · " + hint
	case ansi.StringWidth(lead+tail) > width:
		tail = strings.Replace(tail, " context", "", 1)
	}
	return p.out.row(Dim, ansi.Truncate(lead, max(width-ansi.StringWidth(tail), 10), "…")+tail)
}

func (p *Progress) footerRows() []string {
	_, height := p.out.size()
	return lastOf(append(p.liveRows(), p.statusRow("", "")), height/2+1)
}
