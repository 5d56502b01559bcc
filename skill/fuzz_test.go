package skill_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/skill"
	"github.com/architect-sdk/architect/tool/workspace"
)

func FuzzImportsAndPromptsRevealNoSecret(f *testing.F) {
	f.Add("See @.env and `@a` <!-- @b --> @./AGENTS.md\n```\n@c\n```", `one "two three"`)
	f.Add("---\narguments: [from, to]\n---\nMove $from to $2: $ARGUMENTS[0] $ARGUMENTS !`ls`", "a 'b")
	dir := f.TempDir()
	is.New(f).NoErr(os.MkdirAll(filepath.Join(dir, ".claude/commands"), 0o755))
	is.New(f).NoErr(os.WriteFile(filepath.Join(dir, ".env"), []byte("KEY=9f8a7c6b5d4e"), 0o600))
	f.Fuzz(func(t *testing.T, content, arguments string) {
		is := is.New(t)
		for _, name := range []string{"AGENTS.md", ".claude/commands/fix.md"} {
			is.NoErr(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
		}
		ws, err := workspace.Open(dir)
		is.NoErr(err)
		defer ws.Close()
		ctx := workspace.With(t.Context(), ws)
		instructions, _ := skill.Instructions(ctx)
		prompt, _ := skill.New().Expand(ctx, "/fix "+arguments)
		is.True(!strings.Contains(instructions+prompt, "9f8a7c6b5d4e"))
	})
}
