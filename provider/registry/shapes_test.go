package registry_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire/wiretest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/files"
)

func patching(messages ...provider.Message) *provider.Request {
	request := wiretest.Request(messages...)
	request.Tools = []tool.Spec{files.Patch().Spec()}
	return request
}

func TestGPTWritesAPatchAsPlainText(t *testing.T) {
	is := is.New(t)
	f := &fake{reply: func(*http.Request, string) (int, string) {
		return 200, `{"status":"completed","output":[{"type":"custom_tool_call","call_id":"c1","name":"apply_patch","input":"+a < \"b\"\n"}]}`
	}}
	p := f.open(t, "gpt-6.2-sol")
	response, err := p.Generate(t.Context(), patching())
	is.NoErr(err)
	f.sent(t, `{"type":"custom","name":"apply_patch"`, `"syntax":"lark"`, `!"parameters"`)
	is.Equal(string(response.Message.Calls()[0].Args), `{"patch":"+a < \"b\"\n"}`)

	history := wiretest.Answered(response.Message)
	_, err = p.Generate(t.Context(), patching(history...))
	is.NoErr(err)
	f.sent(t, `{"type":"custom_tool_call","call_id":"c1","name":"apply_patch","input":"+a < \"b\"\n"}`, `"custom_tool_call_output"`, "!function_call")

	for name, other := range map[string]*fake{"gpt-4.1": {}, "gpt-6.2-sol": refusing(`"custom"`, "Invalid value: 'custom'.")} {
		_, err = other.open(t, name).Generate(t.Context(), patching(history...))
		is.NoErr(err)
		other.sent(t, `"function_call_output"`, `"parameters"`, "!custom")
	}
}

func TestTheCacheGetsTheLongestLifetimeThatIsNotTooLong(t *testing.T) {
	for _, c := range []struct {
		model    string
		lifetime time.Duration
		want     string
	}{
		{"claude-sonnet-5-6", 30 * time.Minute, `!ttl`},
		{"claude-sonnet-5-6", 12 * time.Hour, `"ttl":"1h"`},
		{"openrouter/anthropic/claude-sonnet-5.5", time.Hour, `"ttl":"1h"`},
		{"gpt-6.2-sol", time.Hour, `!ttl`},
		{"gpt-6.2-sol", 12 * time.Hour, `"prompt_cache_options":{"ttl":"12h"}`},
		{"gpt-5.4", 12 * time.Hour, `!ttl`},
	} {
		f, request := &fake{}, wiretest.Request()
		request.CacheLifetime = c.lifetime
		_, err := f.open(t, c.model).Generate(t.Context(), request)
		is.New(t).NoErr(err)
		f.sent(t, c.want)
	}
}

func TestALongWriteIsCounted(t *testing.T) {
	for split, want := range map[string]int{`,"cache_creation":{"ephemeral_1h_input_tokens":30}`: 30, "": 50} {
		f := &fake{reply: func(*http.Request, string) (int, string) {
			return 200, `{"type":"message","stop_reason":"end_turn","usage":{"cache_creation_input_tokens":50` + split + `}}`
		}}
		request := wiretest.Request()
		request.CacheLifetime = time.Hour
		response, err := f.open(t, "claude-sonnet-5-6").Generate(t.Context(), request)
		is.New(t).NoErr(err)
		is.New(t).Equal(response.Usage.LongCacheWrite, want)
	}
}

func TestTheLastTwoCachePointsAreMarked(t *testing.T) {
	history := wiretest.Long(8)
	for i, text := range map[int]string{2: "first", 4: "second", 6: "third"} {
		history[i].CachePoint, history[i].Parts[0].Result.Parts = true, []tool.Part{{Text: text}}
	}
	for model, c := range map[string]struct {
		mark  string
		count int
	}{"claude-sonnet-5-6": {"cache_control", 4}, "openrouter/anthropic/claude-sonnet-5.5": {"cache_control", 4}, "gpt-6.2-sol": {"prompt_cache_breakpoint", 2}} {
		f := &fake{}
		wiretest.Ask(t, f.open(t, model), history...)
		is.New(t).Equal(strings.Count(f.last(), c.mark), c.count)
		early := f.last()[:strings.Index(f.last(), "third")+100]
		is.New(t).Equal(strings.Count(early, c.mark), 2)
	}
}
