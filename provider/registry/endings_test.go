package registry_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire/wiretest"
)

func TestOnlyWhatMaySucceedIsSentAgain(t *testing.T) {
	failed := func(code string) string {
		return wiretest.SSE(`{"type":"response.failed","response":{"error":{"code":"` + code + `","message":"No."}}}`)
	}
	for _, c := range []struct {
		model  string
		status int
		body   string
		want   provider.Fault
	}{
		{"claude-sonnet-5-6", 429, `{"error":{"type":"rate_limit_error","message":"No.","details":{"error_code":"contract_spend_limit_reached"}}}`, provider.ErrQuota},
		{"claude-sonnet-5-6", 200, `{"type":"message","stop_reason":"schema_enforcement_failed","content":[{"type":"tool_use","id":"a","name":"read"}]}`, provider.ErrUnavailable},
		{"gpt-6.2-sol", 403, `{"error":{"code":"misalignment_policy_violation","message":"No."}}`, provider.ErrRefused},
		{"gpt-6.2-sol", 200, failed("misalignment_policy_violation"), provider.ErrRefused},
		{"gpt-6.2-sol", 200, failed("bio_policy"), provider.ErrRefused},
		{"gpt-6.2-sol", 200, failed("image_content_policy_violation"), provider.ErrRequest},
		{"gpt-6.2-sol", 200, failed("server_error"), provider.ErrUnavailable},
	} {
		f := &fake{reply: func(*http.Request, string) (int, string) { return c.status, c.body }}
		_, err := provider.Retry(f.open(t, c.model), 1, provider.WithBackoff(0, 0)).Generate(t.Context(), wiretest.Request())
		if !errors.Is(err, c.want) || (len(f.bodies) == 2) != (c.want == provider.ErrUnavailable) {
			t.Errorf("%s: %v after %d requests", c.body, err, len(f.bodies))
		}
	}
}

func TestARetiredModelIsNamedAsOne(t *testing.T) {
	f := &fake{reply: func(*http.Request, string) (int, string) { return 404, `{"error":{"message":"No such model."}}` }}
	_, err := f.open(t, "gemini-4-argon").Generate(t.Context(), wiretest.Request())
	is.New(t).True(strings.HasSuffix(err.Error(), "(this model was retired on 2026-12-15)"))
}

func TestCommentaryIsNoAnswer(t *testing.T) {
	is := is.New(t)
	reply := func(items ...string) string {
		return `{"status":"completed","usage":{"input_tokens":10,"output_tokens":2},"output":[` + strings.Join(items, ",") + `]}`
	}
	const remark = `{"type":"message","phase":"commentary","content":[{"text":"Looking."}]}`
	const answer = `{"type":"message","phase":"final_answer","content":[{"text":"Done."}]}`
	f := &fake{reply: func(_ *http.Request, body string) (int, string) {
		if strings.Contains(body, `"content":"Looking.","phase":"commentary"`) {
			return 200, reply(remark, answer)
		}
		return 200, reply(remark)
	}}
	p, request := f.open(t, "gpt-6.2-sol"), wiretest.Request()
	var givenUp provider.Usage
	request.OnProgress = func(p provider.Progress) {
		if failure, ok := errors.AsType[*provider.Error](p.Err); ok {
			givenUp = givenUp.Add(failure.Usage)
		}
	}
	response, err := p.Generate(t.Context(), request)
	is.NoErr(err)
	is.Equal(response.Message.Text(), "Done.")
	is.Equal(givenUp.Add(response.Usage), provider.Usage{Input: 20, Output: 4})

	wiretest.Ask(t, p, append(wiretest.Answered(response.Message), provider.UserText("More."))...)
	is.Equal(strings.Count(f.last(), "Looking."), 2) // it goes back as it came

	f.reply = func(*http.Request, string) (int, string) { return 200, reply(remark) }
	_, err = p.Generate(t.Context(), request)
	is.True(errors.Is(err, provider.ErrRefused))
}
