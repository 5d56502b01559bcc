package compat

import (
	"encoding/json"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
)

// A body is a request as it is sent.
type body struct {
	Model               string          `json:"model"`
	Messages            []message       `json:"messages"`
	Tools               []offeredTool   `json:"tools,omitempty"`
	ToolChoice          string          `json:"tool_choice,omitempty"`
	Temperature         *float64        `json:"temperature,omitempty"`
	MaxTokens           int             `json:"max_tokens,omitempty"`
	MaxCompletionTokens int             `json:"max_completion_tokens,omitempty"`
	Stream              bool            `json:"stream,omitempty"`
	StreamOptions       json.RawMessage `json:"stream_options,omitempty"`
	Effort              string          `json:"reasoning_effort,omitempty"`
	Reasoning           reasoning       `json:"reasoning,omitzero"`
	CacheKey            string          `json:"prompt_cache_key,omitempty"`
	Format              *responseFormat `json:"response_format,omitempty"`
}

type reasoning struct {
	Effort string `json:"effort"`
}

type offeredTool struct {
	Type     string `json:"type"`
	Function struct {
		Name        string      `json:"name"`
		Description string      `json:"description,omitempty"`
		Parameters  wire.Schema `json:"parameters"`
	} `json:"function"`
}

type responseFormat struct {
	Type   string `json:"type"`
	Schema struct {
		Name   string          `json:"name"`
		Strict bool            `json:"strict"`
		Schema json.RawMessage `json:"schema"`
	} `json:"json_schema"`
}

// body leaves out what the lessons say that the server refuses.
func (p *Provider) body(request *provider.Request, messages []message, lessons wire.Lessons) *body {
	c := p.client
	b := &body{Model: c.Model.Name, Messages: messages, Stream: c.Streaming}
	b.offer(request, lessons)
	p.setCap(b, request.MaxTokens, lessons)
	if !c.Rules.NoTemperature && !lessons.Has(wire.NoTemperature) {
		b.Temperature = request.Temperature
	}
	if c.Streaming && !p.dialect.usageUnasked && !lessons.Has(wire.NoStreamOptions) {
		b.StreamOptions = json.RawMessage(`{"include_usage":true}`)
	}
	switch {
	case lessons.Has(wire.NoEffort):
	case p.dialect.nestedEffort:
		b.Reasoning.Effort = c.Effort
	default:
		b.Effort = c.Effort
	}
	if p.dialect.cacheKey && !lessons.Has(wire.NoCacheKey) {
		b.CacheKey = wire.Digest(request.System)
	}
	if answer := wire.AnswerOf(request, lessons, p.dialect.schemaBesideTools); answer != nil && !p.dialect.noSchema {
		b.Format = &responseFormat{Type: "json_schema"}
		b.Format.Schema.Name, b.Format.Schema.Strict, b.Format.Schema.Schema = "answer", answer.Strict, answer.Schema
	}
	return b
}

// offer sets the tools. To force one, it offers only that one: some servers know "required", but ignore a choice by name.
func (b *body) offer(request *provider.Request, lessons wire.Lessons) {
	specs, forced := request.Tools, wire.Forced(request)
	if len(forced) > 0 {
		specs = forced
	}
	b.Tools = make([]offeredTool, len(specs))
	for i, spec := range specs {
		t := &b.Tools[i]
		t.Type, t.Function.Name, t.Function.Description, t.Function.Parameters = "function", spec.Name, spec.Description, wire.Schema{Of: spec.Schema}
	}
	switch {
	case len(specs) > 0 && request.ToolsOff:
		b.ToolChoice = "none"
	case len(forced) > 0 && !lessons.Has(wire.NoForcedTool):
		b.ToolChoice = "required"
	}
}

func (p *Provider) setCap(b *body, tokens int, lessons wire.Lessons) {
	if tokens <= 0 && !lessons.Has(wire.NoDefaultCap) {
		tokens = p.dialect.defaultCap
	}
	if p.dialect.completionTokens || lessons.Has(wire.CompletionTokens) {
		b.MaxCompletionTokens = max(tokens, 0)
	} else {
		b.MaxTokens = max(tokens, 0)
	}
}
