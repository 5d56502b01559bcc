// Package otel reports runs to OpenTelemetry.
//
//	a, err := architect.New(model, architect.WithHooks(otel.New()))
//
// It makes a span for each run, model call and tool call, and metrics of tokens and durations. The names
// follow OpenTelemetry's GenAI conventions as of January 2027. Prompts and results are left out unless you use
// [WithContent].
//
// The package uses only the OpenTelemetry API. Your program sets up the SDK and an exporter.
//
// # Spans
//
//   - invoke_agent is a run, under the span in your context. A sub-agent's is under its tool call.
//   - "chat MODEL" is one attempt at a model call. The attribute architect.source tells summaries and judges from the
//     agent.
//   - "execute_tool NAME" is a tool call. Its error.type is refused if it did not run, and tool_error if it failed.
//
// A pause is no error: its spans end with architect.paused, and the resumed run has the same gen_ai.conversation.id.
// Spans that a tool or an HTTP client starts go under your span, and not the call's.
//
// # Metrics
//
//   - gen_ai.client.inference.usage.* counts input_tokens, output_tokens, cache_read.input_tokens,
//     cache_write.input_tokens and reasoning.output_tokens, those of billed failures too.
//   - gen_ai.client.inference.operation.* has histograms of one model call's input_tokens and output_tokens.
//   - gen_ai.invoke_agent.duration, gen_ai.client.inference.duration and gen_ai.execute_tool.duration are histograms of
//     seconds.
package otel
