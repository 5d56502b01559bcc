package skill_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/skill"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// inPackage makes the files below a new folder, and opens its repo/apps/web as the workspace.
func inPackage(t *testing.T, files map[string]string) (ctx context.Context, outside string) {
	is := is.New(t)
	outside = t.TempDir()
	files["repo/.git/HEAD"], files["repo/apps/web/main.ts"] = "", ""
	for name, content := range files {
		is.NoErr(os.MkdirAll(filepath.Dir(filepath.Join(outside, name)), 0o755))
		is.NoErr(os.WriteFile(filepath.Join(outside, name), []byte(content), 0o644))
	}
	ws, err := workspace.Open(filepath.Join(outside, "repo/apps/web"))
	is.NoErr(err)
	t.Cleanup(func() { _ = ws.Close() })
	return workspace.With(agent.NewSession().Context(t.Context()), ws), outside
}

func TestInstructionsComeFromTheTopDownWithTheirImports(t *testing.T) {
	is := is.New(t)
	ctx, _ := inPackage(t, map[string]string{
		"AGENTS.md": "OUTSIDE", "repo/AGENTS.md": "See @docs/a.md. Ask @sam, not `@docs/c.md`.", "repo/docs/a.md": "@b.md",
		"repo/docs/b.md": "Cents. @a.md", "repo/docs/c.md": "QUOTED", "repo/apps/web/CLAUDE.md": "Web. @../../docs/b.md",
	})
	got, err := skill.Instructions(ctx)
	is.NoErr(err)
	is.Equal(got, "# Instructions from ../../AGENTS.md, above the workspace\n\nSee @docs/a.md. Ask @sam, not `@docs/c.md`.\n\n"+
		"## Imported from ../../docs/a.md\n\n@b.md\n\n## Imported from ../../docs/b.md\n\nCents. @a.md\n\n# Project instructions\n\nWeb. @../../docs/b.md")
}

func TestImportsReachNoSecretAndNothingOutside(t *testing.T) {
	is := is.New(t)
	ctx, outside := inPackage(t, map[string]string{"notes.md": "LEAK", "repo/.env": "LEAK", "repo/apps/web/.env": "LEAK", "repo/.git/config": "LEAK"})
	is.NoErr(os.Symlink(".env", filepath.Join(outside, "repo/a.md")))
	is.NoErr(os.Symlink("../notes.md", filepath.Join(outside, "repo/b.md")))
	mentions := "@.env @apps/web/.env @.git/config @../notes.md @a.md @b.md @" + filepath.Join(outside, "notes.md")
	is.NoErr(os.WriteFile(filepath.Join(outside, "repo/AGENTS.md"), []byte(mentions), 0o644))
	got, err := skill.Instructions(ctx)
	is.NoErr(err)
	is.True(strings.HasSuffix(got, mentions))
}

func TestSkillsAboveTheWorkspaceLoadAndTheNearestWins(t *testing.T) {
	is := is.New(t)
	ctx, _ := inPackage(t, map[string]string{
		"repo/.claude/skills/a/SKILL.md": "far", "repo/apps/.agents/skills/a/SKILL.md": "near", "repo/apps/.agents/skills/a/more.md": "detail",
		"repo/.architect/skills/b/SKILL.md": "top",
	})
	library := skill.New()
	var found []string
	for _, s := range library.List(ctx) {
		found = append(found, s.Dir+" "+strings.TrimSpace(s.Body))
	}
	is.Equal(found, []string{"../.agents/skills/a near", "../../.architect/skills/b top"})
	result, err := agent.Call(ctx, library.Tool(), tool.Call{Args: []byte(`{"name":"a","file":"more.md"}`)})
	is.NoErr(err)
	is.Equal(result.Text(), "detail")
}
