// Package otel reports runs to OpenTelemetry.
//
//	a, err := architect.New(model, architect.WithHooks(otel.New()))
//
// It makes a span for each run, model call and tool call, and histograms of token counts and durations. The names
// follow version 1.41 of OpenTelemetry's GenAI conventions. Prompts and results are left out unless you use
// [WithContent].
//
// The package uses only the OpenTelemetry API. Your program sets up the SDK and an exporter.
package otel
