package compact_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/context/compact"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/provider/registry"
	"github.com/architect-sdk/architect/tool"
)

// A tap keeps the body of a request, and sends it nowhere.
type tap struct{ body []byte }

func (t *tap) RoundTrip(r *http.Request) (response *http.Response, err error) {
	t.body, err = io.ReadAll(r.Body)
	return &http.Response{StatusCode: http.StatusBadRequest, Body: http.NoBody, Request: r}, err
}

// encode returns the request as it would go on the wire.
func encode(ctx context.Context, is *is.I, model string, request provider.Request) []byte {
	wire := &tap{}
	p, err := registry.New(model, provider.WithAPIKey("k"), provider.WithHTTPClient(&http.Client{Transport: wire}))
	is.NoErr(err)
	request.OnProgress = nil
	_, _ = p.Generate(ctx, &request)
	return wire.body
}

// An entry is a message, item or block of any of the five formats.
type entry struct {
	Role, Type, ID            string
	Text                      *string
	Content                   json.RawMessage
	Parts                     []entry
	ToolCalls                 []entry `json:"tool_calls"`
	ToolCallID                string  `json:"tool_call_id"`
	CallID                    string  `json:"call_id"`
	ToolUseID                 string  `json:"tool_use_id"`
	FunctionCall              *entry
	FunctionResponse          *entry
	Messages, Input, Contents json.RawMessage
}

// checkWire holds a body to what all five APIs demand: the user speaks first, no text is blank, and each call
// has its result before anything else is said.
func checkWire(is *is.I, body []byte) {
	var top entry
	is.NoErr(json.Unmarshal(body, &top))
	var entries []entry
	is.NoErr(json.Unmarshal(bytes.Join([][]byte{top.Messages, top.Input, top.Contents}, nil), &entries))
	is.Equal(entries[0].Role, "user")
	var open []string
	answering := false
	var visit func(e entry)
	visit = func(e entry) {
		switch {
		case e.Role == "tool" || e.Type == "function_call_output" || e.Type == "tool_result" || e.FunctionResponse != nil:
			is.True(len(open) > 0)
			is.True(e.ToolCallID+e.CallID+e.ToolUseID == open[0] || e.FunctionResponse != nil || e.Role == "tool" && e.ToolCallID == "")
			open, answering = open[1:], true
			return
		case e.Type == "function_call" || e.Type == "tool_use" || e.FunctionCall != nil:
			is.True(!answering || len(open) == 0)
			open, answering = append(open, e.CallID+e.ID), false
			return
		case e.Text != nil:
			is.True(strings.TrimSpace(*e.Text) != "" && len(open) == 0)
		}
		var blocks []entry
		if json.Unmarshal(e.Content, &blocks) != nil && e.Content != nil {
			is.Equal(len(open), 0)
		}
		for _, block := range append(blocks, e.Parts...) {
			visit(block)
		}
		for _, call := range e.ToolCalls {
			open, answering = append(open, call.ID), false
		}
	}
	for _, e := range entries {
		visit(e)
	}
	is.Equal(len(open), 0)
}

func TestAnyCompactedHistoryIsValidOnEveryWire(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			is, random := is.New(t), rand.New(rand.NewPCG(seed, 1))
			limit, s := 1500+random.IntN(4000), agent.NewSession()
			words := func(most int) string { return "w" + strings.Repeat(" word", random.IntN(most)) }
			request, compacted, checked := "", false, 0
			model := provider.Func(func(ctx context.Context, r *provider.Request) (*provider.Response, error) {
				is.True(r.EstimateTokens() <= limit)
				if r.Source == provider.SourceSummary {
					compacted = true
					return pt.Say([]string{"", words(50), words(5000)}[random.IntN(3)])(ctx, r)
				}
				for _, name := range []string{"groq/m", "openai/gpt-5", "anthropic/m", "gemini/gemini-3-pro", "ollama/m"} {
					if compacted {
						body := encode(ctx, is, name, *r)
						checkWire(is, body)
						is.True(bytes.Contains(body, []byte(request)))
						checked++
					}
				}
				compacted = false
				turn := []pt.Reply{pt.Say(words(60))}
				for range random.IntN(8) % 5 {
					turn = append(turn, pt.Call([]string{"read", "read", "read", "unknown"}[random.IntN(4)], fmt.Sprintf(`{"n":1,"bytes":%d}`, random.IntN(1<<random.IntN(16)))))
				}
				if len(turn) > 1 && random.IntN(8) == 0 {
					s.Say("steer " + words(10))
				}
				response, err := pt.Together(turn...)(ctx, r)
				response.Message.Parts = append([]tool.Part{{Reasoning: &tool.Reasoning{Provider: "other", Text: words(30)}}}, response.Message.Parts...)
				return response, err
			})
			a := agent.Chain(agent.Step(model, agent.WithTools(read)), agent.Loop(0), compact.Summarize(model, compact.WithLimit(limit), compact.WithKeep(random.IntN(6))))
			for n := 0; n < 4 || checked == 0; n++ {
				request = fmt.Sprint("request ", n, " ", words(200))
				s.Say(request)
				is.NoErr(a.Run(t.Context(), s))
			}
		})
	}
}

// BenchmarkLongRun plays 500 steps of 2 kB results under the default limit for an unknown model. It reports the share
// of Chat Completions request bytes that repeat the previous request's prefix, and the heap beyond the transcript.
func BenchmarkLongRun(b *testing.B) {
	is := is.New(b)
	for b.Loop() {
		var previous []byte
		var repeated, total int
		p := &reader{steps: 500, bytes: 2000, summarise: pt.Say("Read many files.")}
		overhead := map[int]float64{}
		p.seen = func(r *provider.Request) error {
			body := encode(b.Context(), is, "groq/m", *r)
			same := 0
			for same < min(len(body), len(previous)) && body[same] == previous[same] {
				same++
			}
			previous, repeated, total = body, repeated+same, total+len(body)
			if done := 500 - p.steps; done == 100 || done == 500 {
				overhead[done] = liveHeap() - float64(done*p.bytes+cap(previous))
			}
			return nil
		}
		_, err := run(b.Context(), p, task, compact.DetectLoops(), compact.Summarize(p))
		is.NoErr(err)
		b.ReportMetric(100*float64(repeated)/float64(total), "%-prefix")
		b.ReportMetric((overhead[500]-overhead[100])/400, "B/step-beyond-text")
	}
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the encoders' pools
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
