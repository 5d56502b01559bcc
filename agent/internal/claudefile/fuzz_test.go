package claudefile_test

import (
	"testing"

	"github.com/architect-sdk/architect/agent/internal/claudefile"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/tool"
)

func FuzzParse(f *testing.F) {
	f.Add(`{"permissions": {"deny": ["Read(//w/**/a[b].c)", "Bash(git * x:*)", "mcp__a"], "ask": "Edit(~/a)", "allow": ["Edit(../a)", "WebFetch(domain:a)"]}}`)
	f.Add(`{"hooks": {"PreToolUse": [{"matcher": "A|B", "hooks": [{"command": "a", "args": ["'"], "if": "Edit(*.go)", "timeout": 1}]}]}}`)
	f.Fuzz(func(t *testing.T, content string) {
		settings, err := claudefile.Parse("settings.json", content)
		if err != nil {
			return
		}
		settings.Locate(claudefile.Place{Workspace: "/w/sub", Home: "/w", Below: "sub"})
		action := guard.Action{Call: tool.Call{Name: "edit_file"}, Effect: tool.Effect{Changes: []tool.Change{{Path: "a"}}}}
		for _, g := range settings.Guardrails() {
			if verdict := g.Check(t.Context(), action); verdict.Decision != guard.Allow && verdict.Reason == "" {
				t.Error("a rule gave no reason")
			}
		}
		if claudefile.Allows(t.Context(), settings.Allow, action) && len(settings.Allow) == 0 {
			t.Error("no rule allowed a call")
		}
	})
}
