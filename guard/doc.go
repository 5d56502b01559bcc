// Package guard has the rules that decide which tool calls may run. The model cannot turn a rule off.
//
//	a, err := architect.New(model, architect.WithWorkspace("."),
//		architect.WithGuardrails(guard.Protect("deploy/**"), guard.MaxFiles(10)))
//
// Before a call runs, each [Guardrail] sees what it would do, and answers [Allow], [Ask] or [Deny]. The strictest
// answer wins. On Ask, the [Approver] decides; if there is none, the run pauses until someone does.
//
// A command cannot say in advance which files it will change. So the guardrails are asked a second time, about the
// changes that it really made. If they deny those, the files are put back.
//
// To write a rule of your own, use [Func]:
//
//	dependencies := guard.Func(func(ctx context.Context, action guard.Action) guard.Verdict {
//		if slices.Contains(action.Effect.Writes(), "go.mod") {
//			return guard.Verdict{Decision: guard.Ask, Rule: "dependencies", Reason: "this changes go.mod"}
//		}
//		return guard.Verdict{Decision: guard.Allow}
//	})
package guard
