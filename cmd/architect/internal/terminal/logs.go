package terminal

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"github.com/hashicorp/go-hclog"

	"github.com/architect-sdk/architect/cmd/architect/internal/report"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/provider"
)

// A logger writes events to stderr, the log file or both.
type logger struct {
	console, file hclog.Logger
	stderr        *Stream
	evalMode      string
}

// Logging returns the hook that logs, if any does, and at the highest verbosity an HTTP client that logs too.
func (u *UI) Logging() (hook.Hook, *http.Client, error) {
	cfg := u.Config.Logging
	l := &logger{console: hclog.NewNullLogger(), file: hclog.NewNullLogger(), stderr: u.Stderr, evalMode: u.Config.Evaluation.Mode}
	verbosity := max(cfg.Verbose, map[string]int{"info": 1, "debug": 3}[cfg.Level])
	if u.Config.Run.Quiet {
		verbosity = 0
	}
	if verbosity > 0 {
		level := []hclog.Level{hclog.Info, hclog.Debug, hclog.Trace}[min(verbosity, 3)-1]
		l.console = hclog.New(&hclog.LoggerOptions{Level: level, Output: u.Stderr, DisableTime: true})
	}
	if cfg.File != "" {
		file, err := u.openLog(cfg.File)
		if err != nil {
			return nil, nil, u.Config.Fault("logging.file", "%v", err)
		}
		l.file = hclog.New(&hclog.LoggerOptions{Level: hclog.Debug, Output: file, JSONFormat: true, JSONEscapeDisabled: true})
	}
	switch {
	case verbosity >= 3:
		return l, &http.Client{Transport: l}, nil
	case verbosity > 0 || cfg.File != "":
		return l, nil, nil
	}
	return nil, nil, nil
}

func (u *UI) openLog(path string) (io.Writer, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	u.OnClose(func() { _ = file.Close() })
	return u.Secrets.Writer(file), nil
}

// RoundTrip logs where a request went and how it was answered. Headers hold keys, so they stay out.
func (l *logger) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil {
		l.console.Trace("http.response", "host", request.URL.Host, "path", request.URL.Path, "status", response.StatusCode)
	}
	return response, err
}

func (l *logger) Handle(_ context.Context, e *hook.Event) error {
	log := func(level hclog.Level, name string, fields ...any) {
		if level >= l.console.GetLevel() && l.console.IsInfo() {
			l.stderr.EndLine()
			l.console.Log(level, name, fields...)
		}
		common := []any{"event", name, "level", level.String(), "session_id", e.Session, "step", e.Step}
		l.file.Log(level, name, append(common, fields...)...)
	}
	switch e.Kind {
	case hook.SessionStart:
		log(hclog.Info, "agent.loop.start")
	case hook.PreLLMCall, hook.PostLLMCall:
		l.logModelCall(e, log)
	case hook.Retry, hook.Failover:
		log(hclog.Warn, "llm."+string(e.Kind), "model", e.Model.String(), "error", report.Message(e.Err), "wait", e.Duration.String())
	case hook.ToolStart:
		log(hclog.Info, "agent.tool_call.execute", "tool", e.Call.Name, "subject", Clip(e.Call.Subject(), subjectShown))
		log(hclog.Debug, "agent.tool_call.arguments", "tool", e.Call.Name, "arguments", text.Ends(string(e.Call.Args), report.LoggedBytes))
	case hook.ToolResult:
		output := e.Result.Text()
		log(hclog.Info, "agent.tool_call.complete", "tool", e.Call.Name, "success", !e.Result.Failed, "chars", len(output))
		log(hclog.Debug, "agent.tool_call.result", "tool", e.Call.Name, "output", text.Ends(output, report.LoggedBytes))
	case hook.ContextCompress:
		log(hclog.Debug, "context.compress.complete", "detail", e.Text)
		log(hclog.Debug, "context.window.enforce", "estimated_tokens", e.Tokens)
	case hook.Check:
		name := "check.complete"
		if e.Source == provider.SourceEval {
			name = "eval." + l.evalMode + ".complete"
		}
		log(hclog.Info, name, "completed", e.Err == nil, "detail", e.Text)
	case hook.BudgetWarning:
		log(hclog.Warn, "cost.warning", "detail", e.Text)
	case hook.Warning:
		log(hclog.Warn, "agent.warning", "detail", e.Text)
	case hook.OnError:
		log(hclog.Error, "agent.error", "error", report.Message(e.Err))
	case hook.SessionEnd:
		end := report.EndingOf(e.Err)
		log(hclog.Info, "agent.complete", "status", end.Status, "stop_reason", end.Reason, "steps", e.Step)
	default:
	}
	return nil
}

func (l *logger) logModelCall(e *hook.Event, log func(hclog.Level, string, ...any)) {
	if e.Kind == hook.PostLLMCall {
		if r := e.Response; r != nil {
			log(hclog.Debug, "llm.response", "model", r.Model.String(), "input_tokens", r.Usage.Input, "cached_tokens", r.Usage.CacheRead,
				"output_tokens", r.Usage.Output, "replayed", r.Replayed, "text", text.Ends(r.Message.Text(), report.LoggedBytes))
		}
		return
	}
	switch e.Source {
	case provider.SourceEval:
		log(hclog.Info, "eval."+l.evalMode+".start", "model", e.Model.String())
	case provider.SourceSummary:
		log(hclog.Debug, "context.compress.start", "tokens", e.Tokens)
	default:
		log(hclog.Info, "agent.step.start", "model", e.Model.String(), "tokens", e.Tokens)
	}
	if l.console.IsTrace() {
		request, _ := json.Marshal(e.Request) // it is about to be sent as JSON
		log(hclog.Trace, "llm.request", "request", hclog.Format{"%s", request})
	}
}
