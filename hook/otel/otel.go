package otel

import (
	"context"
	"errors"
	"time"

	global "go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
)

const scopeName = "github.com/architect-sdk/architect/hook/otel"

// The conventions have no names for these.
const (
	sourceKey   = attribute.Key("architect.source")
	stepKey     = attribute.Key("architect.step")
	pausedKey   = attribute.Key("architect.paused")
	replayedKey = attribute.Key("architect.replayed")
)

// An Option configures [New].
type Option func(*settings)

type settings struct {
	traces  trace.TracerProvider
	metrics metric.MeterProvider
	content bool
}

// WithTracerProvider sends spans to p and not to the global provider.
func WithTracerProvider(p trace.TracerProvider) Option { return func(s *settings) { s.traces = p } }

// WithMeterProvider sends metrics to p and not to the global provider.
func WithMeterProvider(p metric.MeterProvider) Option { return func(s *settings) { s.metrics = p } }

// WithContent adds prompts, replies, arguments, results and the text of errors to the spans, and so the content of files.
// A model call's span holds the messages since the model's last reply, not the whole history.
func WithContent() Option { return func(s *settings) { s.content = true } }

// New returns a hook that traces runs under the span in their context, and a sub-agent's under its tool call.
// It records no content unless [WithContent] is given.
func New(options ...Option) hook.Hook {
	s := settings{traces: global.GetTracerProvider(), metrics: global.GetMeterProvider()}
	for _, option := range options {
		option(&s)
	}
	r := &reporter{tracer: s.traces.Tracer(scopeName), meters: newMeters(s.metrics.Meter(scopeName)), content: s.content}
	r.key = keyFor(r)
	return r
}

type reporter struct {
	tracer  trace.Tracer
	meters  meters
	content bool
	key     string // of its open spans in a session
}

func (r *reporter) Handle(ctx context.Context, event *hook.Event) error {
	var handle func(context.Context, *tree, *hook.Event)
	switch event.Kind {
	case hook.SessionStart:
		handle = r.startRun
	case hook.SessionEnd:
		handle = r.endRun
	case hook.ToolStart:
		handle = r.once(r.startTool)
	case hook.ToolResult:
		handle = r.once(r.endTool)
	case hook.PostLLMCall:
		handle = r.once(r.modelCall)
	case hook.Spend:
		handle = r.once(r.spend)
	case hook.Retry, hook.Failover, hook.ContextCompress, hook.BudgetWarning, hook.Check:
		handle = r.once(r.note)
	default:
		return nil
	}
	return r.withTree(ctx, func(t *tree) { handle(ctx, t, event) })
}

// An operation is an open span, and what its duration is counted under.
type operation struct {
	span    trace.Span
	began   time.Time
	labels  []attribute.KeyValue
	seconds metric.Float64Histogram
}

func (r *reporter) begin(ctx context.Context, name string, kind trace.SpanKind, began time.Time, event *hook.Event, labels ...attribute.KeyValue) operation {
	options := []trace.SpanStartOption{trace.WithSpanKind(kind), trace.WithTimestamp(began), trace.WithAttributes(labels...)}
	if event.Session != "" {
		options = append(options, trace.WithAttributes(semconv.GenAIConversationID(event.Session)))
	}
	if event.Agent != "" {
		options = append(options, trace.WithAttributes(semconv.GenAIAgentName(valid(event.Agent))))
	}
	_, span := r.tracer.Start(ctx, name, options...)
	return operation{span: span, began: began, labels: labels}
}

// An outcome is how an operation ended. The zero value is success.
type outcome struct {
	paused    bool
	errorType string
	text      string // may quote content
}

func (r *reporter) end(ctx context.Context, op operation, at time.Time, how outcome) {
	if how.paused {
		op.span.SetAttributes(pausedKey.Bool(true))
	}
	if how.errorType != "" {
		failed := semconv.ErrorTypeKey.String(how.errorType)
		op.labels = append(op.labels, failed)
		op.span.SetAttributes(failed)
		if !r.content {
			how.text = ""
		}
		op.span.SetStatus(codes.Error, valid(how.text))
	}
	op.seconds.Record(trace.ContextWithSpan(ctx, op.span), at.Sub(op.began).Seconds(), metric.WithAttributes(op.labels...))
	op.span.End(trace.WithTimestamp(at))
}

var errorTypes = [...]struct {
	err  error
	name string
}{
	{context.Canceled, "cancelled"}, {context.DeadlineExceeded, "timeout"},
	{provider.ErrAuth, "auth"}, {provider.ErrQuota, "quota"}, {provider.ErrRateLimit, "rate_limit"},
	{provider.ErrUnavailable, "unavailable"}, {provider.ErrTimeout, "timeout"}, {provider.ErrOverflow, "overflow"},
	{provider.ErrRefused, "refused"}, {provider.ErrRequest, "request"},
}

func outcomeOf(err error) outcome {
	switch stop, stopped := errors.AsType[agent.Stop](err); {
	case err == nil:
		return outcome{}
	case stop == agent.ErrPaused:
		return outcome{paused: true}
	case stopped:
		return outcome{errorType: string(stop), text: err.Error()}
	}
	for _, known := range errorTypes {
		if errors.Is(err, known.err) {
			return outcome{errorType: known.name, text: err.Error()}
		}
	}
	return outcome{errorType: semconv.ErrorTypeOther.Value.AsString(), text: err.Error()}
}
