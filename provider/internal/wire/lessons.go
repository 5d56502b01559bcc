package wire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// Lessons is a set of changes to a request that a server's errors have asked for.
type Lessons uint32

// The lessons. The first group is about the server, and holds for as long as the client does.
const (
	NoTemperature Lessons = 1 << iota
	NoEffort
	NoSummary
	NoEncryption
	NoStreamOptions
	NoCacheKey
	NoForcedTool
	CompletionTokens
	AskToDropThinking
	NoDropThinking
	NoFreeform
	NoCacheOptions

	// These may be about one conversation, so they hold for its run only.
	NoOldThinking
	NoSchema
	NoDefaultCap

	forTheRun = NoOldThinking | NoSchema | NoDefaultCap
)

// Has reports whether the set holds a lesson.
func (l Lessons) Has(lesson Lessons) bool { return l&lesson != 0 }

// advice is tried from the top. Each row needs one of its subjects in the error, and one of its complaints if it has any.
var advice = []struct {
	lesson               Lessons
	subjects, complaints []string
	// change is told to the user. It is empty if they lose nothing that they asked for.
	change string
}{
	{AskToDropThinking, staleThinking, nil, ""},
	{NoOldThinking, staleThinking, nil, ""},
	{NoDropThinking, []string{"block_binding", "thinking-binding", "beta"}, nil, ""},
	{CompletionTokens, []string{"max_completion_tokens"}, unsupported, ""},
	{NoDefaultCap, []string{"max_tokens", "max_new_tokens", "max_completion_tokens", "tokens per minute"}, nil, ""},
	{NoTemperature, []string{"temperature"}, unsupported, "the temperature"},
	{NoSummary, []string{"reasoning.summary", "reasoning summaries", ".display"}, nil, ""},
	{NoEncryption, []string{"encrypted content", "encrypted_content"}, unsupported, ""},
	{NoStreamOptions, []string{"stream_options"}, nil, ""},
	{NoCacheKey, []string{"prompt_cache_key"}, nil, ""},
	{NoCacheOptions, []string{"prompt_cache_options", "prompt_cache_breakpoint", "ttl"}, nil, ""},
	{NoForcedTool, []string{"tool_choice"}, nil, ""},
	{NoFreeform, []string{"custom", "lark", "grammar", "tools[", "tools.", "tool type", "type of tool"}, nil, ""},
	{NoSchema, []string{"schema", "format", "grammar", "mime", "output_config", "structured"}, nil, ""},
	{NoEffort, []string{"effort", "think", "reasoning", "output_config"}, unsupported, "the effort"},
}

var (
	staleThinking = []string{"bound to a different conversation", "invalid `signature`", "invalid signature"}
	unsupported   = []string{
		"unsupported", "not support", "n't support", "deprecated", "unrecognized", "unknown", "not permitted", "not allowed",
		"only the default", "extra_forbidden", "not enabled",
	}
)

func mentions(account string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(account, phrase) })
}

// WantsResponses reports whether a Chat Completions server said to use the Responses API.
func WantsResponses(err error) bool {
	failure, ok := errors.AsType[*provider.Error](err)
	return ok && failure.Fault == provider.ErrRequest && mentions(strings.ToLower(failure.Message), "v1/responses", "responses api")
}

// A Draft writes the body of a request, with what has been learned so far.
type Draft func(Lessons) ([]byte, error)

// Generate sends a request, and has a new decoder read the reply. If the server rejects the request and says what to
// change, Generate changes that and asks again. A change that worked is remembered.
func (c *Client) Generate(ctx context.Context, request *provider.Request, endpoint *url.URL, draft Draft, decoder func() Decoder) (*provider.Response, error) {
	if err := c.checkRequest(request); err != nil {
		return nil, err
	}
	ofRun, _ := tool.Get(ctx, c.runLessons) // the key is never stored, so its type is right
	known := Lessons(c.lessons.Load()) | ofRun
	body, err := draft(known)
	if err != nil {
		return nil, c.Fail(provider.ErrRequest, err.Error())
	}
	for lessons := known; ; {
		response, err := c.exchange(ctx, request, endpoint, body, decoder())
		if err == nil {
			c.remember(ctx, request, lessons&^known)
			return response, nil
		}
		if lessons, body = adapt(err, lessons, body, draft); body == nil {
			return nil, err
		}
	}
}

// adapt returns the request with the first change that the error asks for, or no body if it asks for none.
func adapt(err error, lessons Lessons, sent []byte, draft Draft) (Lessons, []byte) {
	failure, ok := errors.AsType[*provider.Error](err)
	if !ok || failure.Usage != (provider.Usage{}) || WantsResponses(err) {
		return lessons, nil
	}
	account := strings.ToLower(failure.Message)
	for _, a := range advice {
		tooLarge := a.lesson == NoDefaultCap && (failure.Fault == provider.ErrOverflow || failure.Status == http.StatusRequestEntityTooLarge)
		switch {
		case lessons.Has(a.lesson), failure.Fault != provider.ErrRequest && !tooLarge:
		case !mentions(account, a.subjects...), a.complaints != nil && !mentions(account, a.complaints...):
		case a.lesson == NoEffort && mentions(account, "supported values", "supported levels"): // the user can pick one of those
		default:
			if body, err := draft(lessons | a.lesson); err == nil && !bytes.Equal(body, sent) {
				return lessons | a.lesson, body
			}
		}
	}
	return lessons, nil
}

func (c *Client) remember(ctx context.Context, request *provider.Request, learned Lessons) {
	if learned == 0 {
		return
	}
	c.lessons.Or(uint32(learned &^ forTheRun))
	_ = tool.Update(ctx, c.runLessons, func(held *Lessons) { *held |= learned }) // outside a run there is nowhere to keep them
	for _, a := range advice {
		if learned.Has(a.lesson) && a.change != "" {
			request.Report(provider.Progress{Kind: provider.Notice, Text: fmt.Sprintf("%s refuses %s, so it is left out", c.Model, a.change)})
		}
	}
}
