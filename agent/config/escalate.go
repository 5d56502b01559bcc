package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/provider"
)

// escalating returns the top agent's model, with the steps of [Run.Escalate] above it.
// A step keeps the model or the effort of the one before, if it names none.
func (b *builder) escalating(first provider.Provider) (provider.Provider, error) {
	if len(b.Run.Escalate) == 0 {
		return first, nil
	}
	defer func() { b.effort = "" }()
	model := ""
	var stronger []provider.Provider
	for _, step := range b.Run.Escalate {
		name, effort := splitEffort(strings.TrimSpace(step))
		if name == "" && effort == "" {
			return nil, invalidf("--escalate has an empty step: give efforts or models, as in high,claude-opus-5-6@max")
		}
		model, b.effort = cmp.Or(name, model), cmp.Or(effort, b.effort)
		next, err := b.reopen(model)
		if err != nil {
			return nil, err
		}
		stronger = append(stronger, next)
	}
	return flow.Escalate(first, stronger...), nil
}

// reopen opens the named model, or with no name the top agent's own once more.
func (b *builder) reopen(name string) (provider.Provider, error) {
	if name != "" {
		return b.other("--escalate", Endpoint{Model: name}, true)
	}
	if b.hasOwnModel(b.Run.Agent) {
		return b.modelFor(b.Run.Agent)
	}
	return b.main()
}

// splitEffort reads MODEL, EFFORT or MODEL@EFFORT. A model's name may hold an @ too.
func splitEffort(step string) (model, effort string) {
	at := strings.LastIndexByte(step, '@')
	effort = strings.ToLower(step[at+1:])
	if !slices.Contains(strings.Fields("none minimal low medium high xhigh max"), effort) {
		return step, ""
	}
	return step[:max(at, 0)], effort
}
