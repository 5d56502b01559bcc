package otel

import (
	"context"
	"errors"

	global "go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/architect-sdk/architect/provider"
)

// The GenAI conventions have moved to a repository of their own, and Go's semconv package lacks their newer names.
const (
	cacheWriteKey = attribute.Key("gen_ai.usage.cache_write.input_tokens")
	modalityKey   = attribute.Key("gen_ai.token.modality")
)

type meters struct {
	runSeconds, chatSeconds, toolSeconds metric.Float64Histogram
	// inputs and outputs are the sizes of single calls. The counters add up all calls.
	inputs, outputs                                 metric.Int64Histogram
	input, output, cacheRead, cacheWrite, reasoning metric.Int64Counter
}

func newMeters(meter metric.Meter) meters {
	var faults []error
	seconds := func(name, about string, first float64, count int) metric.Float64Histogram {
		h, err := meter.Float64Histogram(name, metric.WithUnit("s"), metric.WithDescription(about), buckets(first, 2, count))
		faults = append(faults, err)
		return h
	}
	sizes := func(name, about string) metric.Int64Histogram {
		h, err := meter.Int64Histogram("gen_ai.client.inference.operation."+name, metric.WithUnit("{token}"), metric.WithDescription(about), buckets(1, 4, 14))
		faults = append(faults, err)
		return h
	}
	counter := func(name, about string) metric.Int64Counter {
		c, err := meter.Int64Counter("gen_ai.client.inference.usage."+name, metric.WithUnit("{token}"), metric.WithDescription(about))
		faults = append(faults, err)
		return c
	}
	m := meters{
		runSeconds:  seconds("gen_ai.invoke_agent.duration", "How long a run took.", 0.1, 13),
		chatSeconds: seconds("gen_ai.client.inference.duration", "How long a model call took.", 0.01, 14),
		toolSeconds: seconds("gen_ai.execute_tool.duration", "How long a tool call took.", 0.01, 14),
		inputs:      sizes("input_tokens", "The input tokens of one model call."),
		outputs:     sizes("output_tokens", "The output tokens of one model call."),
		input:       counter("input_tokens", "Input tokens, cached ones included."),
		output:      counter("output_tokens", "Output tokens, reasoning included."),
		cacheRead:   counter("cache_read.input_tokens", "Input tokens that were read from the provider's cache."),
		cacheWrite:  counter("cache_write.input_tokens", "Input tokens that were written to the provider's cache."),
		reasoning:   counter("reasoning.output_tokens", "Output tokens that were spent on reasoning."),
	}
	if err := errors.Join(faults...); err != nil {
		global.Handle(err)
	}
	return m
}

// buckets gives the boundaries that the conventions advise.
func buckets(first, factor float64, count int) metric.HistogramOption {
	bounds := []float64{first}
	for len(bounds) < count {
		bounds = append(bounds, bounds[len(bounds)-1]*factor)
	}
	return metric.WithExplicitBucketBoundaries(bounds...)
}

func (m meters) count(ctx context.Context, usage *provider.Usage, attributes []attribute.KeyValue) {
	labels := metric.WithAttributes(attributes...)
	anyKind := metric.WithAttributes(modalityKey.String("unknown")) // a usage does not tell text from images
	m.inputs.Record(ctx, int64(usage.Input), labels)
	m.outputs.Record(ctx, int64(usage.Output), labels)
	m.input.Add(ctx, int64(usage.Input), labels, anyKind)
	m.output.Add(ctx, int64(usage.Output), labels, anyKind)
	m.cacheRead.Add(ctx, int64(usage.CacheRead), labels, anyKind)
	m.cacheWrite.Add(ctx, int64(usage.CacheWrite), labels, anyKind)
	m.reasoning.Add(ctx, int64(usage.Reasoning), labels)
}
