package setup

import (
	"context"
	"sync"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/eval/suite"
	"github.com/architect-sdk/architect/tool/workspace"
)

// SuiteOptions has a suite's commands run in the configured sandbox, and keeps architect's own files from its agents.
func (e *Env) SuiteOptions() ([]suite.Option, error) {
	sh, err := e.shell()
	if err != nil {
		return nil, err
	}
	options := []workspace.Option{workspace.WithPrivatePaths(e.privatePaths()...)}
	if e.Config.DeletionOn() {
		options = append(options, workspace.WithDelete())
	}
	return []suite.Option{suite.WithShell(sh), suite.WithWorkspaceOptions(options...)}, nil
}

// Contender returns the configured agent, which works in the workspace that each trial gives it.
func (r *Rig) Contender(name string) (suite.Contender, error) {
	var assembling sync.Mutex // a rig notes the models that it opens
	agentIn := func(ws *workspace.Workspace) (agent.Agent, error) {
		assembling.Lock()
		defer assembling.Unlock()
		rig, kit := *r, *r.Toolkit
		rig.Toolkit, kit.WS = &kit, ws
		return rig.Agent(r.Profile())
	}
	_, err := agentIn(r.WS) // a fault in the configuration shows before any trial
	return suite.Contender{Name: name, Prices: r.Prices, Agent: agent.Func(func(ctx context.Context, s *agent.Session) error {
		a, err := agentIn(workspace.From(ctx))
		if err != nil {
			return err
		}
		return a.Run(ctx, s)
	})}, err
}
