package agent

import (
	"context"
	"fmt"
	"strings"

	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// A StepOption configures [Step].
type StepOption func(*step)

// A Prompt gives one section of the system prompt, or "" for none. It is asked once a run, so that every request of
// the run starts the same and providers' caches hit.
type Prompt = func(ctx context.Context) (string, error)

// WithPrompt adds sections to the system prompt.
func WithPrompt(sections ...Prompt) StepOption {
	return func(st *step) { st.prompts = append(st.prompts, sections...) }
}

// WithSystem adds fixed text to the system prompt.
func WithSystem(text string) StepOption {
	return WithPrompt(func(context.Context) (string, error) { return text, nil })
}

// WithTools adds tools. The model can call these and no others.
func WithTools(tools ...tool.Tool) StepOption {
	return func(st *step) { st.listed = append(st.listed, tools...) }
}

// WithParallel sets how many read-only calls of one step run together. The default is 4.
func WithParallel(calls int) StepOption {
	return func(st *step) { st.parallel = max(1, calls) }
}

// WithMaxTokens caps the length of each reply.
func WithMaxTokens(tokens int) StepOption {
	return func(st *step) { st.maxTokens = tokens }
}

// WithTemperature sets the sampling temperature.
func WithTemperature(temperature float64) StepOption {
	return func(st *step) { st.temperature = &temperature }
}

// WithToolChoice makes the model begin each request with a call of the tool of this name, or of any tool for
// [provider.AnyTool]. Later turns are free, as the model could otherwise never answer.
func WithToolChoice(name string) StepOption {
	return func(st *step) { st.toolChoice = name }
}

var answerSchemaKey = tool.Key[*tool.Schema]{Name: "agent.answer_schema", Scope: tool.PerRun}

// ExpectAnswer makes the remaining steps of this run send schema to the provider, as [provider.Request.AnswerSchema].
// Not every provider enforces it, so middleware such as eval.Schema must also put it in the prompt and check the answer.
func ExpectAnswer(ctx context.Context, schema *tool.Schema) error {
	return tool.Update(ctx, answerSchemaKey, func(held **tool.Schema) { *held = schema })
}

// constrain adds the tool choice and the answer's schema to a request.
func (st *step) constrain(ctx context.Context, s *Session, request *provider.Request) {
	if s.Steps() == 0 {
		request.ToolChoice = st.toolChoice
	}
	request.AnswerSchema, _ = tool.Get(ctx, answerSchemaKey) // a value that is never stored cannot fail to load
}

// An offer is what a step tells the model throughout one run.
type offer struct {
	step   *step
	system string
	listed *toolbox // with its sets
	tools  *toolbox // with their members, as of this step
	tokens int

	recalls bool // listed has the tool recall
}

func (o *offer) update(ctx context.Context) {
	if !o.recalls && Current(ctx).hasStubs() {
		o.listed, o.recalls = o.listed.withRecall(), true
	}
	if tools := o.listed.expanded(ctx); tools != o.tools {
		o.tools, o.tokens = tools, (&provider.Request{System: o.system, Tools: tools.specs}).EstimateTokens()
	}
}

func (st *step) offerFor(ctx context.Context, r *run) (*offer, error) {
	if st.err != nil {
		return nil, st.err
	}
	for _, o := range r.offers {
		if o.step == st {
			o.update(ctx)
			return o, nil
		}
	}
	surveying, survey := work.From(ctx).Survey(ctx)
	defer survey.End()
	var sections []string
	for _, prompt := range st.prompts {
		section, err := prompt(surveying)
		if err != nil {
			return nil, fmt.Errorf("build the system prompt: %w", err)
		}
		if section = strings.TrimSpace(section); section != "" {
			sections = append(sections, section)
		}
	}
	o := &offer{step: st, system: strings.Join(sections, "\n\n"), listed: st.tools.offered(ctx)}
	o.update(ctx)
	r.offers = append(r.offers, o)
	return o, nil
}
