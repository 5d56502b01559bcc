package skill_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/skill"
	"github.com/architect-sdk/architect/tool/files"
)

func TestSavedPromptsExpand(t *testing.T) {
	ctx, _, _ := project(t, tree{
		".claude/commands/fix.md":         "\ufeff---\r\ndescription: Fix it: fast\r\nargument-hint: [ticket]\r\n---\r\nFix $ARGUMENTS.\r\n",
		".architect/commands/pair.md":     "$2 before $1, for $1.50 or $9",
		".claude/commands/pair.md":        "shadowed",
		".claude/commands/named.md":       "---\narguments: [from, to]\n---\n$to $from $HOME",
		".claude/commands/zero.md":        "$0 $1 $ARGUMENTS[1]",
		".claude/commands/git/push.MD":    "Push.",
		".claude/commands/a/same.md":      "a",
		".claude/commands/b/same.md":      "b",
		".claude/commands/open.md":        "---\nnever closed",
		".claude/commands/leak.md":        "-> ../../.env",
		".env":                            "KEY=hidden",
		".claude/skills/quiet/SKILL.md":   "---\nuser-invocable: false\n---\nBackground",
		".claude/skills/release/SKILL.md": "---\ndisable-model-invocation: true\n---\nRelease $ARGUMENTS",
	})
	library := skill.New(skill.WithPersonal(write(t, tree{"commands/mine.md": "Mine"})))
	for message, want := range map[string]string{
		"/fix 47 $1 $ARGUMENTS": "Fix 47 $1 $ARGUMENTS.",
		"/FIX\nline one\ntwo":   "Fix line one\ntwo.",
		`/pair "a b" c`:         "c before a b, for $1.50 or $9",
		"/named x y":            "y x $HOME",
		"/zero x y":             "x y y",
		"/git:push now":         "Push.\n\nArguments: now",
		"/push":                 "Push.",
		"/mine":                 "Mine",
		"/release v2":           "# Skill: release\n\nRelease v2",
	} {
		got, err := library.Expand(ctx, message)
		is.New(t).NoErr(err)
		is.New(t).Equal(got, want)
	}
	is := is.New(t)
	for _, message := range []string{"fix it", "/etc/hosts is wrong", "/quiet", "/", ""} {
		_, err := library.Expand(ctx, message)
		is.True(errors.Is(err, skill.ErrNoCommand))
	}
	for message, why := range map[string]string{"/same": "/a:same, /b:same", "/open": "open.md: its front matter", "/leak": "leak.md"} {
		_, err := library.Expand(ctx, message)
		is.True(strings.Contains(fmt.Sprint(err), why))
	}
	var listed []string
	for _, c := range library.Commands(ctx) {
		listed = append(listed, c.Name+c.Hint)
	}
	is.Equal(strings.Join(listed, " "), "a:same b:same fix[ticket] git:push mine named pair release zero")
}

// seenAfter returns all that the model was sent in a run that makes one call.
func seenAfter(ctx context.Context, t *testing.T, library *skill.Library, prompt, name, args string) (system, conversation string) {
	model := providertest.New(providertest.Call(name, args), providertest.Say("ok"))
	step := agent.Step(model, agent.WithPrompt(library.Instructions, library.Prompt), agent.WithTools(append(files.Tools(), library.Tool())...))
	session := agent.NewSession()
	session.Say(prompt)
	is.New(t).NoErr(agent.Chain(step, agent.Loop(5)).Run(hook.With(ctx, library), session))
	last := model.Requests()[1]
	for _, message := range last.Messages {
		conversation += message.Text()
		for _, part := range message.Parts {
			if part.Result != nil {
				conversation += part.Result.Text()
			}
		}
	}
	return last.System, conversation
}

func TestASkillForTheUserOnly(t *testing.T) {
	is := is.New(t)
	ctx, _, _ := project(t, tree{
		".claude/skills/deploy/SKILL.md": "---\ndescription: SHIP\nglobs: *.go\ndisable-model-invocation: True\n---\nSTEPS",
		".claude/skills/deploy/more.md":  "DETAIL", ".claude/skills/other/SKILL.md": "Other", "a.go": "",
	})
	library := skill.New()
	for name, args := range map[string]string{"load_skill": `{"name":"deploy"}`, "read_file": `{"path":"a.go"}`} {
		system, conversation := seenAfter(ctx, t, library, "go", name, args)
		is.True(!strings.Contains(system, "SHIP") && !strings.Contains(conversation, "STEPS"))
	}
	prompt, err := library.Expand(ctx, "/deploy")
	is.NoErr(err)
	_, conversation := seenAfter(ctx, t, library, prompt, "load_skill", `{"name":"deploy","file":"more.md"}`)
	is.True(strings.Contains(conversation, "DETAIL"))
}

func TestRulesArriveAsTheirEditorsWouldSendThem(t *testing.T) {
	is := is.New(t)
	ctx, _, warnings := project(t, tree{
		"AGENTS.md": "TEAM", "CLAUDE.md": "SHADOWED", ".claude/CLAUDE.md": "DOTTED", "CLAUDE.local.md": "LOCAL", "db/CLAUDE.md": "NESTED", "db/q.sql": "x",
		".claude/rules/deep/style.md": "STYLE",
		".claude/rules/sql.md":        "---\npaths:\n  - \"**/*.{sql,ddl}\"\n---\nQUERIES",
		".claude/rules/bad.md":        "---\npaths: a",
		".cursor/rules/all.mdc":       "---\nglobs: *.ts\nalwaysApply: true\n---\nEVERYWHERE",
		".cursor/rules/db.mdc":        "---\ndescription:\nglobs: web/*.ts,db/**\nalwaysApply: false\n---\nDATABASE",
		".cursor/rules/web.mdc":       "---\nglobs: *.ts\n---\nBROWSER",
		".cursor/rules/asked.mdc":     "---\ndescription: WHEN-ASKED\nglobs:\n---\nREQUESTED",
		".cursor/rules/manual.mdc":    "---\nalwaysApply: false\n---\nMANUAL",
	})
	library := skill.New(skill.WithPersonal(write(t, tree{"AGENTS.md": "PERSONAL @more.md @secrets.env", "more.md": "IMPORTED", "secrets.env": "STORED"})))
	system, conversation := seenAfter(ctx, t, library, "go", "read_file", `{"path":"db/q.sql"}`)
	among := func(text string) (found []string) {
		for word := range strings.FieldsSeq("PERSONAL IMPORTED STORED TEAM SHADOWED DOTTED LOCAL NESTED STYLE QUERIES EVERYWHERE DATABASE BROWSER WHEN-ASKED REQUESTED MANUAL") {
			if strings.Contains(text, word) {
				found = append(found, word)
			}
		}
		return found
	}
	is.Equal(among(system), strings.Fields("PERSONAL IMPORTED TEAM DOTTED LOCAL STYLE EVERYWHERE WHEN-ASKED"))
	is.Equal(among(conversation), strings.Fields("NESTED QUERIES DATABASE"))
	is.True(strings.Contains(warnings.String(), "bad.md: its front matter"))
	manual, err := library.Expand(ctx, "/manual")
	is.True(err == nil && strings.HasSuffix(manual, "MANUAL"))

	var left []string
	for _, file := range library.Files(ctx) {
		if !file.Loaded {
			left = append(left, file.Path)
		}
	}
	is.Equal(left, []string{"CLAUDE.md", ".claude/rules/bad.md"})
}
