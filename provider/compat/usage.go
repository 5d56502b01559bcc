package compat

import (
	"cmp"
	"encoding/json"

	"github.com/architect-sdk/architect/internal/wire"
	"github.com/architect-sdk/architect/provider"
)

type usage struct {
	Prompt        int `json:"prompt_tokens"`
	Completion    int `json:"completion_tokens"`
	Total         int `json:"total_tokens"`
	PromptDetails struct {
		Cached  int `json:"cached_tokens"`
		Written int `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	CompletionDetails struct {
		Reasoning int `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
	CacheHit      int `json:"prompt_cache_hit_tokens"`     // DeepSeek
	CacheCreation int `json:"cache_creation_input_tokens"` // proxies for Anthropic

	Cost        json.RawMessage `json:"cost"` // dollars on OpenRouter; an object on some servers
	OwnKey      bool            `json:"is_byok"`
	CostDetails struct {
		Upstream float64 `json:"upstream_inference_cost"`
	} `json:"cost_details"`
	Ticks *float64 `json:"cost_in_usd_ticks"` // xAI
}

const ticksPerDollar = 1e10

func (u *usage) convert() provider.Usage {
	converted := provider.Usage{
		Input:      u.Prompt,
		CacheRead:  cmp.Or(u.PromptDetails.Cached, u.CacheHit),
		CacheWrite: cmp.Or(u.PromptDetails.Written, u.CacheCreation),
		Output:     max(u.Completion, u.Total-u.Prompt), // xAI counts reasoning in the total only
		Reasoning:  u.CompletionDetails.Reasoning,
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
