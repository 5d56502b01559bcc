// Package otel reports runs to OpenTelemetry.
//
//	a, err := architect.New(model, architect.WithHooks(otel.New()))
//
// It makes a span for each run, model call and tool call, and metrics of tokens and durations. The names
// follow OpenTelemetry's GenAI conventions as of January 2027. Prompts and results are left out unless you use
// [WithContent].
//
// The package uses only the OpenTelemetry API. Your program sets up the SDK and an exporter.
package otel
