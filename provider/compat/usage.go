package compat

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
	"github.com/architect-sdk/architect/tool"
)

type usage struct {
	Prompt        *count `json:"prompt_tokens"`
	Completion    *count `json:"completion_tokens"`
	Total         count  `json:"total_tokens"`
	PromptDetails struct {
		Cached  count `json:"cached_tokens"`
		Written count `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	CompletionDetails struct {
		Reasoning count `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
	CacheHit      count `json:"prompt_cache_hit_tokens"`     // DeepSeek
	CacheCreation count `json:"cache_creation_input_tokens"` // proxies for Anthropic

	Cost        json.RawMessage `json:"cost"` // dollars on OpenRouter; an object on some servers
	OwnKey      bool            `json:"is_byok"`
	CostDetails struct {
		Upstream float64 `json:"upstream_inference_cost"`
	} `json:"cost_details"`
	Ticks *float64 `json:"cost_in_usd_ticks"` // xAI
}

const ticksPerDollar = 1e10

func (u *usage) convert() provider.Usage {
	prompt, completion := *cmp.Or(u.Prompt, new(count)), *cmp.Or(u.Completion, new(count))
	converted := provider.Usage{
		Input:      int(prompt),
		CacheRead:  int(cmp.Or(u.PromptDetails.Cached, u.CacheHit)),
		CacheWrite: int(cmp.Or(u.PromptDetails.Written, u.CacheCreation)),
		Output:     int(max(completion, u.Total-prompt)), // xAI counts reasoning in the total only
		Reasoning:  int(u.CompletionDetails.Reasoning),
	}
	var dollars float64
	if wire.Present(u.Cost) && json.Unmarshal(u.Cost, &dollars) == nil {
		converted.Cost, converted.Billed = provider.USD(dollars), true
		if u.OwnKey { // then the cost is only the router's fee
			converted.Cost += provider.USD(u.CostDetails.Upstream)
		}
	} else if u.Ticks != nil {
		converted.Cost, converted.Billed = provider.USD(*u.Ticks/ticksPerDollar), true
	}
	return converted
}

// complete reckons the side of a call that the server left out, which would otherwise pass for free.
func (u *usage) complete(request *provider.Request, reply []tool.Part) provider.Usage {
	counted := u.convert()
	if counted.Input == 0 && counted.Output == 0 {
		return counted // the agent reckons both
	}
	if u.Prompt == nil {
		counted.Input, counted.Estimated = request.EstimateTokens(), true
	}
	if u.Completion == nil && counted.Output == 0 {
		counted.Output, counted.Estimated = provider.Message{Parts: reply}.EstimateTokens(), true
	}
	return counted
}

// A count is a number of tokens. Some proxies write it as 12.0 or "12", which is no reason to lose the reply.
type count int

func (c *count) UnmarshalJSON(data []byte) error {
	if n, err := strconv.ParseFloat(strings.Trim(string(data), `"`), 64); err == nil && n > 0 {
		*c = count(min(n, wire.MostTokens))
	}
	return nil
}

// warnOfCutPrompt is for Ollama, which on this API drops what does not fit its window and reports no error.
// The only sign is a count far below the estimate, which is too weak a sign to fail the call on.
func (d *decoder) warnOfCutPrompt(counted int) {
	const margin = 500 // tokens
	if d.isOllama && counted > 0 && d.request.EstimateTokens() > counted*3/2+margin {
		wire.Emit(d.request, provider.Notice, "Ollama seems to have cut the prompt to "+strconv.Itoa(counted)+
			" tokens: use the ollama provider, which sets the size of the window")
	}
}
