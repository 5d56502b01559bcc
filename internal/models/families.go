package models

import (
	"path"
	"strings"
)

// Rules is what a model's API takes and refuses. The zero value suits a model that nothing is known of:
// it is sent what the caller asked for, and its server's errors say what to leave out.
type Rules struct {
	Thinking Thinking
	// LowestEffort is set if thinking cannot be turned off. A lower effort is raised to it.
	LowestEffort string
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
	// MaxOutput is the longest reply in tokens, for old models that have no [Row].
	MaxOutput int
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
	{"claude-3-7*", Rules{Thinking: ByBudget}},
	{"claude-3-5*", Rules{Thinking: Never, MaxOutput: 8192}},
	{"claude-3*", Rules{Thinking: Never, MaxOutput: 4096}},
	{"claude-*-4 claude-*-4-[01]", Rules{Thinking: ByBudget}},
	{"claude-*-4-5*", Rules{Thinking: ByBudget, SchemaBesideTools: true}},
	{"claude-*-4-6*", Rules{Thinking: ByLevel, SchemaBesideTools: true}},
	{"claude-*-4-*", Rules{Thinking: ByLevel, SchemaBesideTools: true, NoTemperature: true, HidesThinking: true}},
	{"claude-sonnet-5 claude-opus-5", Rules{Thinking: ByLevel, SchemaBesideTools: true, NoTemperature: true, HidesThinking: true, ThinksUnasked: true}},
	{"claude-haiku-*", Rules{Thinking: ByLevel, SchemaBesideTools: true, NoTemperature: true, HidesThinking: true, ThinksUnasked: true, BindsThinking: true}},
	{"claude-*", Rules{Thinking: ByLevel, SchemaBesideTools: true, NoTemperature: true, HidesThinking: true, ThinksUnasked: true, BindsThinking: true, LowestEffort: "low"}},

	{"gpt-oss*", Rules{Thinking: ByLevel, LowestEffort: "low"}},
	{"gpt-3*", Rules{Thinking: Never}},
	{"gpt-4* chatgpt-*", Rules{Thinking: Never, SchemaBesideTools: true}},
	{"gpt-*-chat*", Rules{SchemaBesideTools: true}},
	{"gpt-5 gpt-5-mini gpt-5-nano", openAIReasoner("minimal")},
	{"o[1-9]* codex-* gpt-*-codex* gpt-6-astra gpt-6-1*", openAIReasoner("low")},
	{"gpt-[5-9]*", openAIReasoner("")},

	{"gemini-1* gemini-2-0*", Rules{Thinking: Never}},
	{"gemini-2-5-pro*", Rules{Thinking: ByBudget, LowestEffort: "minimal"}},
	{"gemini-2*", Rules{Thinking: ByBudget}},
	{"gemini-3-flash* gemini-3-[156]-flash*", Rules{Thinking: ByLevel, SchemaBesideTools: true, SignsCalls: true, LowestEffort: "minimal"}},
	{"gemini-*", Rules{Thinking: ByLevel, SchemaBesideTools: true, SignsCalls: true, LowestEffort: "low"}},

	{"grok-[4-9]*", Rules{SchemaBesideTools: true}},
	{"deepseek-*flash*", Rules{SeesImages: true}},
}

func openAIReasoner(lowestEffort string) Rules {
	return Rules{Thinking: ByLevel, LowestEffort: lowestEffort, EncryptsThinking: true, NoTemperature: true, SchemaBesideTools: true}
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
