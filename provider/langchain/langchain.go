// Package langchain lets an agent use any langchaingo model or tool.
package langchain

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/tmc/langchaingo/llms"
	"github.com/tmc/langchaingo/llms/openai"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
	"github.com/architect-sdk/architect/provider/internal/wire/chain"
	"github.com/architect-sdk/architect/tool"
)

// A Provider is a langchaingo model.
type Provider struct {
	model  llms.Model
	client *wire.Client // for its settings and errors: the model makes the requests
}

// New adapts a model. The name, as PROVIDER/NAME or NAME, is what prices are looked up by.
// Of the options, the timeout and the window apply, and a key is only kept out of errors.
//
// Replies are not streamed, since langchaingo mixes arguments into streamed text and cannot tell a cut stream from a
// finished one. Reasoning is not sent back.
func New(name string, model llms.Model, options ...provider.Option) *Provider {
	vendor, name, qualified := strings.Cut(name, "/")
	if !qualified {
		vendor, name = "langchain", vendor
	}
	return &Provider{model, wire.New(wire.Vendor{Name: vendor}, name, provider.NewOptions(options...))}
}

// Describe names the model.
func (p *Provider) Describe(context.Context, *provider.Request) provider.Model { return p.client.Model }

// Generate asks the model for its next message.
func (p *Provider) Generate(ctx context.Context, request *provider.Request) (*provider.Response, error) {
	bounded := ctx
	if p.client.Timeout > 0 {
		var cancel context.CancelFunc
		bounded, cancel = context.WithTimeout(ctx, p.client.Timeout)
		defer cancel()
	}
	content, err := p.model.GenerateContent(bounded, p.messages(request), append(chain.Options(request), schemasAsMaps)...)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case bounded.Err() != nil:
		return nil, p.client.Fail(provider.ErrTimeout, "no reply in "+p.client.Timeout.String())
	case err != nil:
		return nil, p.failure(err)
	}
	response, err := p.client.Conclude(request, read(content, p.client.Maker), nil)
	if err == nil {
		wire.Emit(request, provider.TextDelta, response.Message.Text())
	}
	return response, err
}

// schemasAsMaps gives schemas the one form that every langchaingo client takes.
func schemasAsMaps(options *llms.CallOptions) {
	for _, t := range options.Tools {
		var schema map[string]any
		if data, err := json.Marshal(t.Function.Parameters); err == nil && json.Unmarshal(data, &schema) == nil {
			t.Function.Parameters = schema
		}
	}
}

// messages gives the model's text and each of its calls a message of their own, each call followed by its result,
// because some clients send only a message's first part.
func (p *Provider) messages(request *provider.Request) (messages []llms.MessageContent) {
	if strings.TrimSpace(request.System) != "" {
		messages = append(messages, llms.TextParts(llms.ChatMessageTypeSystem, request.System))
	}
	calls := map[string]*tool.Call{}
	for _, message := range wire.LiftImages(wire.History(request.Messages, "", wire.PortableID)) {
		if message.Role == provider.User {
			messages = append(messages, p.user(message.Parts))
			continue
		}
		if text := wire.Text(message.Parts); text != "" {
			messages = append(messages, llms.TextParts(llms.ChatMessageTypeAI, text))
		}
		for _, part := range message.Parts {
			if part.Call != nil {
				calls[part.Call.ID] = part.Call
			} else if part.Result != nil && calls[part.Result.CallID] != nil {
				call := llms.MessageContent{Role: llms.ChatMessageTypeAI, Parts: []llms.ContentPart{chain.Call(calls[part.Result.CallID])}}
				messages = append(messages, call, chain.Result(part.Result))
			}
		}
	}
	return messages
}

func (p *Provider) user(parts []tool.Part) llms.MessageContent {
	message := llms.MessageContent{Role: llms.ChatMessageTypeHuman}
	if text := wire.Text(parts); text != "" {
		message.Parts = append(message.Parts, llms.TextPart(text))
	}
	_, takesURLs := p.model.(*openai.LLM) // the other clients take bytes
	for _, image := range wire.Images(parts) {
		if takesURLs {
			message.Parts = append(message.Parts, llms.ImageURLPart(wire.DataURL(image)))
		} else {
			message.Parts = append(message.Parts, llms.BinaryPart(image.MediaType, image.Data))
		}
	}
	return message
}

// read joins the choices, as some clients make one of each block of a reply.
func read(content *llms.ContentResponse, maker string) (reply wire.Reply) {
	if content == nil {
		return reply
	}
	for _, choice := range content.Choices {
		if choice == nil {
			continue
		}
		if choice.ReasoningContent != "" {
			reply.Parts = append(reply.Parts, tool.Part{Reasoning: &tool.Reasoning{Provider: "langchain:" + maker, Text: choice.ReasoningContent}})
		}
		reply.Parts = append(reply.Parts, chain.Parts(choice)...)
		reply.Usage = cmp.Or(usage(choice.GenerationInfo), reply.Usage)
		reply.Reason = cmp.Or(choice.StopReason, reply.Reason)
	}
	switch strings.NewReplacer("finishreason", "", "_", "").Replace(strings.ToLower(reply.Reason)) {
	case "", "stop", "toolcalls", "tooluse", "functioncall", "endturn", "stopsequence", "complete", "finish", "finished":
		reply.Ending = wire.Complete // some clients give no reason
	case "length", "maxtokens", "modellength":
		reply.Ending = wire.Limit
	default:
		reply.Ending = wire.Refused
	}
	return reply
}

func usage(info map[string]any) provider.Usage {
	count := func(names ...string) int {
		for _, name := range names {
			var n int // whatever type of number the client chose
			if data, err := json.Marshal(info[name]); err == nil && json.Unmarshal(data, &n) == nil && n != 0 {
				return n
			}
		}
		return 0
	}
	u := provider.Usage{
		Input: count("PromptTokens", "input_tokens"), Reasoning: count("ReasoningTokens"),
		CacheRead: count("PromptCachedTokens", "CacheReadInputTokens"), CacheWrite: count("CacheCreationInputTokens"),
	}
	if u.Input == 0 {
		u.Input = count("InputTokens") + u.CacheRead + u.CacheWrite
	}
	u.Output = max(count("CompletionTokens", "OutputTokens", "output_tokens"), count("TotalTokens")-u.Input)
	return u
}

var statusInText = regexp.MustCompile(`(?:status code:|StatusCode:|Error) ([345]\d\d)\b`)

func (p *Provider) failure(err error) error {
	status := 0
	if match := statusInText.FindStringSubmatch(err.Error()); match != nil {
		status, _ = strconv.Atoi(match[1])
	}
	fault := wire.Classify(status, err.Error())
	if typed, ok := errors.AsType[*llms.Error](err); ok {
		fault = cmp.Or(map[llms.ErrorCode]provider.Fault{
			llms.ErrCodeAuthentication: provider.ErrAuth, llms.ErrCodeQuotaExceeded: provider.ErrQuota,
			llms.ErrCodeRateLimit: provider.ErrRateLimit, llms.ErrCodeTimeout: provider.ErrTimeout,
			llms.ErrCodeTokenLimit: provider.ErrOverflow, llms.ErrCodeContentFilter: provider.ErrRefused,
			llms.ErrCodeResourceNotFound: provider.ErrRequest, llms.ErrCodeNotImplemented: provider.ErrRequest,
			llms.ErrCodeInvalidRequest: wire.Classify(400, err.Error()),
		}[typed.Code], fault)
	}
	failure := p.client.Fail(fault, err.Error())
	if failure.Status = status; fault == provider.ErrAuth {
		failure.Message = "" // it may quote a key that only the model knows
	}
	return failure
}
