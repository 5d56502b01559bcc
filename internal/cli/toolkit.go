package cli

import (
	"context"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// A toolkit is the part of the configuration that needs no model: the workspace, and the tools and rules that apply in it.
type toolkit struct {
	owner      *app
	ws         *workspace.Workspace
	tools      []tool.Tool // besides the workspace's own
	guardrails []guard.Guardrail
	hooks      []hook.Hook
	gates      []agent.Middleware
	knowledge  []architect.Option
}

func (a *app) toolkit() (*toolkit, error) {
	if _, err := a.keyring(); err != nil { // so that every key is known, and hidden
		return nil, err
	}
	ws, err := a.workspace()
	if err != nil {
		return nil, err
	}
	k := &toolkit{owner: a, ws: ws}
	if k.guardrails, k.hooks, err = a.rules(); err != nil {
		return nil, err
	}
	return k, k.addCommands()
}

// connect adds the tools that live in other processes, and those that need a person.
func (k *toolkit) connect(context.Context, console) error { return nil }

func (a *app) remoteTools(context.Context) []tool.Tool                   { return nil }
func (a *app) pluginTools(context.Context) []tool.Tool                   { return nil }
func (k *toolkit) knowledgeTools() []tool.Tool                           { return nil }
func (a *app) checkServers(context.Context, func(string, string, error)) {}
func (c *chat) showMemory(context.Context, string) error                 { return nil }
