package agentchain

import (
	"context"
	"fmt"

	"github.com/tmc/langchaingo/chains"
	"github.com/tmc/langchaingo/memory"
	"github.com/tmc/langchaingo/schema"

	"github.com/architect-sdk/architect/agent"
)

// An Option configures [New].
type Option func(*chain)

// WithKeys names the chain's one input and one output. They are "input" and "output" by default.
func WithKeys(input, output string) Option {
	return func(c *chain) { c.input, c.output = input, output }
}

// New returns a chain that runs the agent on a new session for each call. Its input is the task, and its output the
// answer. The options of a call are ignored, as the agent has its own model and settings. To watch a run, put a hook
// in the call's context with hook.With.
func New(a agent.Agent, options ...Option) chains.Chain {
	c := &chain{agent: agent.Chain(a), input: "input", output: "output"}
	for _, option := range options {
		option(c)
	}
	return c
}

type chain struct {
	agent         agent.Agent
	input, output string
}

func (c *chain) Call(ctx context.Context, inputs map[string]any, _ ...chains.ChainCallOption) (map[string]any, error) {
	task, ok := inputs[c.input].(string)
	if !ok {
		return nil, fmt.Errorf("%w: %s must be a string", chains.ErrInvalidInputValues, c.input)
	}
	session := agent.NewSession()
	session.Say(task)
	if err := c.agent.Run(ctx, session); err != nil {
		return nil, err
	}
	return map[string]any{c.output: session.Answer()}, nil
}

func (c *chain) GetMemory() schema.Memory { return memory.NewSimple() }
func (c *chain) GetInputKeys() []string   { return []string{c.input} }
func (c *chain) GetOutputKeys() []string  { return []string{c.output} }
