package config

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/architect-sdk/architect/internal/toolnames"
	"github.com/architect-sdk/architect/provider/registry"
	"github.com/architect-sdk/architect/tool"
)

// Validate finds the faults that loading leaves until a setting is used.
func (c *Config) Validate(ctx context.Context) error {
	_, _, modelErr := c.namedModel()
	_, pricesErr := c.Prices()
	_, _, rulesErr := c.Rules()
	faults := []error{modelErr, pricesErr, rulesErr, c.checkRunnable(), c.checkToolNames(func() []tool.Tool { return c.pluginTools(ctx) })}
	others := map[string]string{"evaluation.model": c.Evaluation.Model}
	for i, fallback := range c.LLM.Fallbacks.List {
		others[fmt.Sprintf("llm.fallbacks[%d].model", i)] = fallback.Model
	}
	for name, each := range c.Agents {
		others["agents."+name+".model"] = each.Model
	}
	for key, model := range others {
		if _, _, err := registry.Parse(model); model != "" && err != nil {
			faults = append(faults, c.Fault(key, "%v", err))
		}
	}
	if err := errors.Join(faults...); err != nil {
		return invalid{err}
	}
	return nil
}

// checkToolNames asks for the plugins' tools only if some name is not a built-in one.
func (c *Config) checkToolNames(plugins func() []tool.Tool) error {
	if len(c.Agents) == 0 {
		return nil
	}
	known := toolnames.BuiltIn()
	for name, each := range c.Agents {
		if i := slices.IndexFunc(each.Subagents, func(sub string) bool { return slices.Contains(known, sub) }); i >= 0 {
			return c.Fault(fmt.Sprintf("agents.%s.subagents[%d]", name, i), "a tool has that name already: rename the agent")
		}
	}
	if c.unknownTools(known) == nil || !c.Plugins.Enabled {
		return nil
	}
	if err := c.unknownTools(append(known, toolNames(plugins())...)); err != nil {
		return invalid{err}
	}
	return nil
}

// toolNames returns the name of each tool.
func toolNames(tools []tool.Tool) (names []string) {
	for _, t := range tools {
		names = append(names, t.Spec().Name)
	}
	return names
}
