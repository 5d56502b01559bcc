package config

import (
	"context"
	"fmt"
	"slices"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/tool"
)

// ApplyAsBranch is [flow.ApplyAsBranch] in the configured workspace. If the run's checks must run again, they do so
// in the configured sandbox and under the configured guardrails.
func (c *Config) ApplyAsBranch(ctx context.Context, session *agent.Session, name string, options ...flow.ApplyOption) error {
	ws, err := c.OpenWorkspace(ctx)
	if err != nil {
		return err
	}
	guardrails, _, err := c.Rules()
	if err != nil {
		return err
	}
	if proposal := flow.Proposal(session); proposal != nil {
		options = append(slices.Clip(options), flow.CheckWith(c.gatesThatRan(flow.Result(proposal))...))
	}
	return flow.ApplyAsBranch(guard.With(redact.With(ctx, c.sources.Secrets), guardrails...), ws, session, name, options...)
}

// gatesThatRan makes a session's gates again, as those from --check are in no file. Only one that runs needs a sandbox.
func (c *Config) gatesThatRan(session *agent.Session) (gates []eval.Gate) {
	for _, result := range eval.GateResults(session) {
		if result.Command == "" {
			continue
		}
		var settings Guardrails
		settings.AddChecks(result.Command)
		known := slices.Concat(c.Guardrails.QualityGates, settings.QualityGates)
		gate := known[slices.IndexFunc(known, func(gate Gate) bool { return gate.Command == result.Command })]
		gates = append(gates, eval.Gate{Name: result.Name, Check: func(ctx context.Context) error {
			sh, err := c.shell(FrontEnd{})
			if err != nil {
				return fmt.Errorf("%w: %w", tool.ErrNotRun, err)
			}
			return sh.Check(gate.Command, orNone(gate.Timeout.Duration()))(ctx)
		}})
	}
	return gates
}
