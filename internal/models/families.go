package models

import (
	"path"
	"strings"
	"time"
)

// Rules is what a model's API takes and refuses. The zero value suits a model that nothing is known of:
// it is sent what the caller asked for, and its server's errors say what to leave out.
type Rules struct {
	Thinking Thinking
	// LowestEffort is set if thinking cannot be turned off. A lower effort is raised to it.
	LowestEffort string
	// HighestEffort is set if the API knows no level above it.
	HighestEffort string
	// ThinksUnasked says that no thinking has to be asked for.
	ThinksUnasked bool
	// HidesThinking says that a summary of the thinking comes only if it is asked for.
	HidesThinking bool
	// BindsThinking says that a thinking block is refused once anything before it has changed.
	BindsThinking bool
	// EncryptsThinking marks OpenAI's reasoning models, which also take a developer message and max_completion_tokens.
	EncryptsThinking bool
	// SignsCalls says that a call in the history needs a thought signature.
	SignsCalls    bool
	NoTemperature bool
	// SchemaBesideTools says that the maker's API can hold the answer to a schema and still let the model call tools.
	SchemaBesideTools bool
	// SeesImages marks the exceptions at a maker whose other models read only text.
	SeesImages bool
	// Freeform says that the Responses API lets the model write a tool's input as plain text.
	Freeform bool
	// UsualOutput is the cap on a reply, in tokens, for an API that needs one. DeepOutput takes its place at the two
	// highest efforts, as thinking counts against it.
	UsualOutput, DeepOutput int
	Cache                   Cache
}

// Cache is how a family's prompt cache works. The zero value is one that needs no marks, and whose life is not known.
type Cache struct {
	// Short is how long an unused entry lives. Long is the longer life that can be bought, or 0.
	Short, Long time.Duration
}

// LongWriteFactor is how many times the input price it costs to write an entry with the Long life.
const LongWriteFactor = 2

// IsLong reports whether a request that wants this lifetime gets the Long one.
func (c Cache) IsLong(wanted time.Duration) bool { return c.Long > 0 && wanted >= c.Long }

// Life returns how long an entry lives if a request wants this lifetime, or 0 if that is not known.
func (c Cache) Life(wanted time.Duration) time.Duration {
	if c.IsLong(wanted) {
		return c.Long
	}
	return c.Short
}

// Thinking is how a model is told how hard to think.
type Thinking int

// The ways.
const (
	Unknown  Thinking = iota
	Never             // it cannot think
	ByBudget          // with a number of tokens
	ByLevel           // with a word such as "high"
)

// families is read from the top, and the first match counts. A pattern is for [path.Match], and has - for each dot.
// The last row of each maker is for its newest models, and so for those that are yet to come.
var families = []struct {
	patterns string
	rules    Rules
}{
	{"claude-3-7*", claude(32_000, 0, Rules{Thinking: ByBudget})},
	{"claude-3-5*", claude(8192, 0, Rules{Thinking: Never})},
	{"claude-3*", claude(4096, 0, Rules{Thinking: Never})},
	{"claude-*-4 claude-*-4-[01]", claude(32_000, 0, Rules{Thinking: ByBudget})},
	{"claude-*-4-5*", claude(64_000, 0, Rules{Thinking: ByBudget, SchemaBesideTools: true})},
	{"claude-*-4-6*", claude(64_000, 128_000, Rules{Thinking: ByLevel, SchemaBesideTools: true})},
	{"claude-*-4-*", recentClaude(Rules{})},
	{"claude-sonnet-5 claude-opus-5", recentClaude(Rules{ThinksUnasked: true})},
	{"claude-haiku-*", recentClaude(Rules{ThinksUnasked: true, BindsThinking: true})},
	{"claude-*", recentClaude(Rules{ThinksUnasked: true, BindsThinking: true, LowestEffort: "low"})},

	{"gpt-oss*", Rules{Thinking: ByLevel, LowestEffort: "low"}},
	{"gpt-3*", Rules{Thinking: Never}},
	{"gpt-4* chatgpt-*", Rules{Thinking: Never, SchemaBesideTools: true}},
	{"gpt-*-chat*", Rules{SchemaBesideTools: true}},
	{"o[1-9]* codex-*", Rules{Thinking: ByLevel, LowestEffort: "low", EncryptsThinking: true, NoTemperature: true, SchemaBesideTools: true}},
	{"gpt-5 gpt-5-mini gpt-5-nano", gpt("minimal", Cache{})},
	{"gpt-5*-codex*", gpt("low", Cache{})},
	{"gpt-5-[1-5]* gpt-5-pro", gpt("", Cache{})},
	{"gpt-5-* gpt-6-sol gpt-6-luna gpt-6-1-terra", gpt("", gptCache)},
	{"gpt-[6-9]*", gpt("low", gptCache)},

	{"gemini-1* gemini-2-0*", Rules{Thinking: Never}},
	{"gemini-2-5-pro*", Rules{Thinking: ByBudget, LowestEffort: "minimal"}},
	{"gemini-2*", Rules{Thinking: ByBudget}},
	{"gemini-3-flash* gemini-3-[156]-flash*", Rules{Thinking: ByLevel, SchemaBesideTools: true, SignsCalls: true, LowestEffort: "minimal", HighestEffort: "high"}},
	{"gemini-3* gemini-4-argon gemini-4-carbon gemini-[a-z]*", Rules{Thinking: ByLevel, SchemaBesideTools: true, SignsCalls: true, LowestEffort: "low", HighestEffort: "high"}},
	{"gemini-*", Rules{Thinking: ByLevel, SchemaBesideTools: true, SignsCalls: true, LowestEffort: "low", HighestEffort: "xhigh"}},

	{"grok-[4-9]*", Rules{SchemaBesideTools: true}},
	{"deepseek-*flash*", Rules{SeesImages: true}},
}

func claude(usualOutput, deepOutput int, rules Rules) Rules {
	rules.UsualOutput, rules.DeepOutput = usualOutput, deepOutput
	rules.Cache = Cache{Short: 5 * time.Minute, Long: time.Hour}
	return rules
}

func recentClaude(rules Rules) Rules {
	rules.Thinking, rules.SchemaBesideTools, rules.NoTemperature, rules.HidesThinking = ByLevel, true, true, true
	return claude(64_000, 128_000, rules)
}

// gptCache is that of GPT-5.6 and later, which also take breakpoints.
var gptCache = Cache{Short: 30 * time.Minute, Long: 12 * time.Hour}

func gpt(lowestEffort string, cache Cache) Rules {
	return Rules{
		Thinking: ByLevel, LowestEffort: lowestEffort, EncryptsThinking: true, NoTemperature: true, SchemaBesideTools: true,
		Freeform: true, Cache: cache,
	}
}

// ToolsOffDropsCache reports whether a request that forbids calls cannot read what the ones before it cached.
// Claude keys its cache on the tool choice. Gemini and Ollama leave the tools out of the prompt.
func ToolsOffDropsCache(provider, name string) bool {
	name = strings.ToLower(name)
	return provider == "anthropic" || provider == "ollama" || strings.Contains(name, "claude") || strings.Contains(name, "gemini")
}

// RulesOf returns the rules of a model's family, under any host's name for it.
func RulesOf(name string) Rules {
	name = Undated(withoutBedrockMarks(strings.ToLower(path.Base(name))))
	name = strings.ReplaceAll(name, ".", "-")
	for _, family := range families {
		for pattern := range strings.FieldsSeq(family.patterns) {
			if matches, _ := path.Match(pattern, name); matches {
				return family.rules
			}
		}
	}
	return Rules{}
}
