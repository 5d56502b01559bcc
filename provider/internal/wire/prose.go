package wire

import (
	"strings"

	"github.com/architect-sdk/architect/internal/think"
	"github.com/architect-sdk/architect/provider"
)

// Prose collects a reply's text and reasoning, and reports each piece. Leading <think> blocks count as reasoning.
type Prose struct {
	Text, Reasoning strings.Builder
	splitter        think.Splitter
}

// Add takes what one event holds.
func (p *Prose) Add(request *provider.Request, reasoning, text string) {
	thought, answer := p.splitter.Add(text)
	p.write(request, reasoning+thought, answer)
}

// End takes in the last few bytes, if they looked like the start of a tag.
func (p *Prose) End(request *provider.Request) {
	thought, answer := p.splitter.End()
	p.write(request, thought, answer)
}

func (p *Prose) write(request *provider.Request, reasoning, text string) {
	p.Reasoning.WriteString(reasoning)
	p.Text.WriteString(text)
	Emit(request, provider.ReasoningDelta, reasoning)
	Emit(request, provider.TextDelta, text)
}
