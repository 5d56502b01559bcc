// Guardrail shows a custom guardrail, a hook and a gate. The model is scripted, so it runs without a key.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// appendOnly judges the effect, not the tool's name, so it holds for write_file, edit_file and apply_patch alike.
func appendOnly(_ context.Context, action guard.Action) guard.Verdict {
	for _, change := range action.Effect.Changes {
		if strings.HasPrefix(change.Path, "migrations/") && change.Op != tool.Create {
			return guard.Verdict{Decision: guard.Deny, Rule: "migrations", Reason: "add a new migration instead"}
		}
	}
	return guard.Verdict{Decision: guard.Allow}
}

func audit(_ context.Context, event *hook.Event) error {
	if event.Result.Failed {
		fmt.Println(event.Call.Name, "failed:", event.Result.Text())
	} else {
		fmt.Println(event.Call.Name, event.Effect.Files())
	}
	return nil
}

func hasChangelog(ctx context.Context) error {
	_, err := workspace.From(ctx).ReadFile(ctx, "CHANGELOG")
	return err
}

func run(dir string) error {
	model := providertest.New(
		providertest.Call("write_file", `{"path": "migrations/1.sql", "content": "create table t (id int);\n"}`),
		providertest.Call("edit_file", `{"path": "migrations/1.sql", "old_str": "int", "new_str": "text"}`),
		providertest.Say("Done."), // the gate sends it back
		providertest.Call("write_file", `{"path": "CHANGELOG", "content": "Add table t.\n"}`),
		providertest.Say("Added table t."),
	)
	a, err := architect.New(model,
		architect.WithWorkspace(dir),
		architect.WithGuardrails(guard.Protect("deploy/**"), guard.Func(appendOnly)),
		architect.WithHooks(hook.On(hook.ToolResult, audit)),
		architect.WithMiddleware(eval.Gates(eval.Gate{Name: "changelog", Check: hasChangelog})),
	)
	if err != nil {
		return err
	}
	session, err := architect.Ask(context.Background(), a, "Add a table.")
	if err == nil {
		fmt.Println(session.Answer())
	}
	return err
}

func main() {
	dir, err := os.MkdirTemp("", "guardrail")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if err := run(dir); err != nil {
		log.Panic(err)
	}
}
