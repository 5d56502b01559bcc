package langchain

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tmc/langchaingo/llms"
	"github.com/tmc/langchaingo/llms/openai"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
	"github.com/architect-sdk/architect/tool"
)

// A Provider is a langchaingo model.
type Provider struct {
	model  llms.Model
	client *wire.Client // for its settings and errors: the model makes the requests

	givesReasons atomic.Bool // its replies say why they ended, so one that does not was cut
	streamsBadly atomic.Bool
}

// New adapts a model. The name, as PROVIDER/NAME or NAME, is what prices are looked up by.
// Of the options, the timeout, the window and streaming apply, and a key is only kept out of errors.
//
// Text is streamed. Some langchaingo clients damage the tool calls of a stream: then the request is made again without
// streaming, and so are all later ones. Reasoning is not sent back.
func New(name string, model llms.Model, options ...provider.Option) *Provider {
	vendor, name, qualified := strings.Cut(name, "/")
	if !qualified {
		vendor, name = "langchain", vendor
	}
	p := &Provider{model: model, client: wire.New(wire.Vendor{Name: vendor}, name, provider.NewOptions(options...))}
	p.givesReasons.Store(alwaysGivesReasons(model))
	return p
}

// Describe names the model.
func (p *Provider) Describe(context.Context, *provider.Request) provider.Model { return p.client.Model }

// Generate asks the model for its next message.
func (p *Provider) Generate(ctx context.Context, request *provider.Request) (*provider.Response, error) {
	if err := p.client.CheckChoice(request); err != nil {
		return nil, err
	}
	var text *stream
	if p.client.Streaming && request.OnProgress != nil && !p.streamsBadly.Load() {
		text = &stream{request: request}
	}
	reply, err := p.ask(ctx, request, text)
	if err == nil && text != nil && text.damaged(reply) {
		p.streamsBadly.Store(true)
		failure := p.client.Fail(provider.ErrUnavailable, "langchaingo could not read the stream, so streaming is turned off")
		failure.Usage = reply.Usage
		request.Report(provider.Progress{Kind: provider.Retrying, Err: failure})
		text = nil
		reply, err = p.ask(ctx, request, nil)
	}
	if err != nil {
		return nil, err
	}
	if reply.Reason != "" {
		p.givesReasons.Store(true)
	} else if text != nil && text.began && p.givesReasons.Load() {
		reply.Ending = wire.Cut // langchaingo takes a cut stream for a finished one
	}
	response, err := p.client.Conclude(request, reply, nil)
	if err == nil {
		wire.Emit(request, provider.TextDelta, text.rest(response.Message.Text()))
	}
	return response, err
}

// ask makes one call, which is streamed unless text is nil.
func (p *Provider) ask(ctx context.Context, request *provider.Request, text *stream) (wire.Reply, error) {
	bounded, cancel := context.WithCancel(ctx)
	defer cancel()
	heard := func() {}
	if p.client.Timeout > 0 {
		silence := time.AfterFunc(p.client.Timeout, cancel)
		defer silence.Stop()
		heard = func() { silence.Reset(p.client.Timeout) }
	}
	options := append(callOptions(request), schemasAsMaps)
	if text != nil {
		defer text.end()
		options = append(options, llms.WithStreamingFunc(func(_ context.Context, chunk []byte) error {
			heard()
			text.add(chunk)
			return nil
		}))
	}
	content, err := p.model.GenerateContent(bounded, p.messages(request), options...)
	switch {
	case ctx.Err() != nil:
		return wire.Reply{}, ctx.Err()
	case bounded.Err() != nil:
		return wire.Reply{}, p.client.Fail(provider.ErrTimeout, "no reply in "+p.client.Timeout.String())
	case err != nil:
		return wire.Reply{}, p.failure(err)
	}
	return read(content, p.client.Maker), nil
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
	for _, message := range wire.LiftMedia(wire.History(request.Messages, "", wire.PortableID)) {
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
				call := llms.MessageContent{Role: llms.ChatMessageTypeAI, Parts: []llms.ContentPart{toolCall(calls[part.Result.CallID])}}
				messages = append(messages, call, resultMessage(part.Result))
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
	for _, part := range parts {
		if part.Document != nil {
			message.Parts = append(message.Parts, llms.BinaryPart(wire.DocumentType(part.Document), part.Document.Data))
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
		reply.Parts = append(reply.Parts, choiceParts(choice)...)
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
