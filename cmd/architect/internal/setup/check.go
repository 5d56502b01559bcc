package setup

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/architect-sdk/architect/provider/registry"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/files"
	"github.com/architect-sdk/architect/tool/search"
)

// CheckConfig finds the faults that loading leaves until a setting is used.
func (e *Env) CheckConfig(ctx context.Context) error {
	_, _, modelErr := e.NamedModel()
	_, pricesErr := e.LoadPrices()
	_, _, rulesErr := e.rules()
	faults := []error{modelErr, pricesErr, rulesErr, e.Config.CheckRunnable(), e.checkToolNames(func() []tool.Tool { return e.pluginTools(ctx) })}
	others := map[string]string{"evaluation.model": e.Config.Evaluation.Model}
	for i, fallback := range e.Config.LLM.Fallbacks.List {
		others[fmt.Sprintf("llm.fallbacks[%d].model", i)] = fallback.Model
	}
	for name, each := range e.Config.Agents {
		others["agents."+name+".model"] = each.Model
	}
	for key, model := range others {
		if _, _, err := registry.Parse(model); model != "" && err != nil {
			faults = append(faults, e.Config.Fault(key, "%v", err))
		}
	}
	if err := errors.Join(faults...); err != nil {
		return usageError{err}
	}
	return nil
}

// optionalTools are the built-in tools that a setting or a project turns on.
var optionalTools = []string{"run_command", "job", "web_search", "fetch_page", "load_skill", "remember", "recall", "ask_user", "write_todos", "give_up"}

// BuiltInToolNames lists the names that no plugin or sub-agent may take.
func BuiltInToolNames() []string {
	return append(ToolNames(slices.Concat(files.Tools(), search.Tools())), optionalTools...)
}

// checkToolNames asks for the plugins' tools only if some name is not a built-in one.
func (e *Env) checkToolNames(plugins func() []tool.Tool) error {
	if len(e.Config.Agents) == 0 {
		return nil
	}
	known := BuiltInToolNames()
	for name, each := range e.Config.Agents {
		if i := slices.IndexFunc(each.Subagents, func(sub string) bool { return slices.Contains(known, sub) }); i >= 0 {
			return usageError{e.Config.Fault(fmt.Sprintf("agents.%s.subagents[%d]", name, i), "a tool has that name already: rename the agent")}
		}
	}
	if e.Config.CheckToolNames(known) == nil || !e.Config.Plugins.Enabled {
		return nil
	}
	if err := e.Config.CheckToolNames(append(known, ToolNames(plugins())...)); err != nil {
		return usageError{err}
	}
	return nil
}

// ToolNames returns the name of each tool.
func ToolNames(tools []tool.Tool) (names []string) {
	for _, t := range tools {
		names = append(names, t.Spec().Name)
	}
	return names
}
