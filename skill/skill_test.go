package skill_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/matryer/is"
	"golang.org/x/text/encoding/unicode"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/context/compact"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/skill"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/files"
	"github.com/architect-sdk/architect/tool/workspace"
)

type tree = map[string]string

func write(t *testing.T, content tree) string {
	is, dir := is.New(t), t.TempDir()
	for name, data := range content {
		name = filepath.Join(dir, name)
		is.NoErr(os.MkdirAll(filepath.Dir(name), 0o755))
		if target, ok := strings.CutPrefix(data, "-> "); ok {
			is.NoErr(os.Symlink(target, name))
		} else {
			is.NoErr(os.WriteFile(name, []byte(data), 0o644))
		}
	}
	return dir
}

func project(t *testing.T, content tree) (context.Context, *workspace.Workspace, *strings.Builder) {
	ws, err := workspace.Open(write(t, content))
	is.New(t).NoErr(err)
	t.Cleanup(func() { ws.Close() })
	warnings := &strings.Builder{}
	return hook.With(workspace.With(t.Context(), ws), hook.On(hook.Warning, func(_ context.Context, e *hook.Event) error {
		warnings.WriteString(e.Text + "\n")
		return nil
	})), ws, warnings
}

func savedForms(clean string) []string {
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	return []string{clean, crlf, "\ufeff" + clean, wide, "\n" + clean, strings.ReplaceAll(clean, "\n", "\r")}
}

func TestInstructions(t *testing.T) {
	is := is.New(t)
	for _, form := range savedForms("Señor\nuses pnpm\n") {
		ctx, _, _ := project(t, tree{"agents.MD": form, "CLAUDE.md": "no"})
		got, err := skill.Instructions(ctx)
		is.NoErr(err)
		is.Equal(got, "# Project instructions\n\nSeñor\nuses pnpm")
	}
	outside := write(t, tree{"x": "private"})
	ctx, _, warnings := project(t, tree{".architect.md": "-> " + outside + "/x", "AGENTS.md": "-> .env", ".env": "private", "CLAUDE.md": strings.Repeat("a", 2<<20)})
	got, _ := skill.Instructions(ctx)
	is.True(len(got) < 34000 && strings.Contains(got, "Cut here") && !strings.Contains(got, "private"))
	is.Equal(strings.Count(warnings.String(), "\n"), 3)
}

func TestFrontMatter(t *testing.T) {
	for _, header := range []string{
		"name: ship\ndescription: Ship it: fix #1\nglobs: *.{go,py}, api/**",
		"Name: 'ship' # short\ndescription: \"Ship it: fix #1\"\nglobs: [\"*.{go,py}\", 'api/**'] # two",
		"description: >-\n  Ship it:\n  fix #1\nglobs:\n- \"*.{go,py}\"\n- api/**\nmetadata:\n  name: other",
		"  description: Ship it:\n    fix #1\n  globs: [\n    \"*.{go,py}\",\n    \"api/**\"\n  ]",
		"description: |\n  Ship it: fix #1\nglobs: \"*.{go,py},api/**\"\nallowed-tools: Bash(git:*)",
	} {
		for _, form := range savedForms("---\n" + header + "\n--- \nOne\n---\nTwo\n") {
			ctx, _, _ := project(t, tree{".claude/skills/ship/skill.md": form})
			s := skill.New().List(ctx)[0]
			is.New(t).Equal(fmt.Sprint(s.Name, "|", s.Description, s.Globs, s.Body), "ship|Ship it: fix #1[*.{go,py} api/**]One\n---\nTwo")
		}
	}
}

func TestBrokenSkillsAreNamed(t *testing.T) {
	is := is.New(t)
	outside := write(t, tree{"SKILL.md": "private"})
	ctx, _, warnings := project(t, tree{
		".architect/skills/open/SKILL.md": "---\nname: x\n", ".architect/skills/glob/SKILL.md": "---\nglobs: a[\n---\nx",
		".architect/skills/none/README.md": "x", ".architect/skills/link": "-> " + outside, ".claude/skills": "-> " + outside,
		".architect/skills/good/SKILL.md": "# Good",
	})
	is.Equal(len(skill.New().List(ctx)), 1)
	for _, name := range []string{"open/SKILL.md", "glob/SKILL.md", "skills/none", "skills/link", ".claude/skills"} {
		is.True(strings.Contains(warnings.String(), name))
	}
	is.Equal(len(skill.New(skill.WithoutDiscovery()).List(ctx)), 0)
}

func TestArrivesOnce(t *testing.T) {
	is := is.New(t)
	ctx, ws, _ := project(t, tree{".agents/skills/py/SKILL.md": "---\nglobs: '*.py'\n---\nUse views.", "api/agents.md": "Keep v1."})
	notes := func(l *skill.Library) (got []string) {
		session := agent.NewSession()
		for _, name := range []string{"api/a.py", "api/b.py"} {
			model := providertest.New(providertest.Call("write_file", `{"path":"`+name+`","content":"x"}`), providertest.Say("ok"))
			session.Say("go")
			a := agent.Chain(agent.Step(model, agent.WithTools(files.Tools()...)), agent.Loop(5))
			is.NoErr(a.Run(hook.With(workspace.With(ctx, ws.DryRun()), l), session))
		}
		for _, m := range session.Messages() {
			if m.Origin == "skill" {
				got = append(got, strings.Split(m.Text(), "\n")[2])
			}
		}
		return got
	}
	is.Equal(notes(skill.New()), []string{"Keep v1.", "Use views."})
	is.Equal(notes(skill.New(skill.WithoutGlobs())), []string{"Keep v1."})
}

func TestTheInstructionsOfTheWorkAtHandOutlastASummary(t *testing.T) {
	is := is.New(t)
	ctx, _, _ := project(t, tree{"api/AGENTS.md": "Keep v1.", "api/a": strings.Repeat("a line of some length\n", 100)})
	var steps, summaries, told int
	reply := func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		if request.Source == provider.SourceSummary {
			summaries++
			return providertest.Say("Read a file.")(ctx, request)
		}
		steps++
		told += strings.Count(fmt.Sprint(request.Messages), "Keep v1.")
		if steps == 8 {
			return providertest.Say("ok")(ctx, request)
		}
		return providertest.Call("read_file", `{"path":"api/a"}`)(ctx, request)
	}
	model, session := providertest.New(slices.Repeat([]providertest.Reply{reply}, 20)...), agent.NewSession()
	session.Say("go")
	a := agent.Chain(agent.Step(model, agent.WithTools(files.Tools()...)), agent.Loop(10), compact.Summarize(model, compact.WithEvery(3), compact.WithKeep(1)))
	is.NoErr(a.Run(hook.With(ctx, skill.New()), session))
	is.True(summaries > 0)
	is.Equal(told, steps-1) // once in each request but the first
}

func TestLoadSkill(t *testing.T) {
	is := is.New(t)
	linked := write(t, tree{"SKILL.md": strings.Repeat("a", 40000) + "END", "ref/api.md": "The API", ".env": "private"})
	home := write(t, tree{"big": "-> " + linked, "other.txt": "private"})
	ctx, _, _ := project(t, tree{".agents/skills/w/SKILL.md": "x", ".agents/skills/w/out": "-> " + home + "/other.txt"})
	load := func(args string) tool.Result {
		result, err := agent.Call(ctx, skill.New(skill.WithHome(home)).Tool(), tool.Call{Args: []byte(args)})
		is.NoErr(err)
		return result
	}
	is.True(strings.HasSuffix(load(`{"name":"big"}`).Text(), "reads: ref/api.md"))
	is.True(strings.HasSuffix(load(`{"name":"big","offset":32768}`).Text(), "END"))
	is.Equal(load(`{"name":"big","file":"ref/api.md"}`).Text(), "The API")
	for _, args := range []string{`{"name":"../big"}`, `{"name":"big","file":"../other.txt"}`, `{"name":"big","file":".env"}`, `{"name":"w","file":"out"}`} {
		is.True(load(args).Failed)
	}
	is.True(!skill.New().Tool().Spec().Offered(t.Context()))
}

func TestPromptIsBounded(t *testing.T) {
	many := tree{}
	for i := range 300 {
		many[fmt.Sprintf(".agents/skills/s%d/SKILL.md", i)] = strings.Repeat("word ", 500)
	}
	ctx, _, warnings := project(t, many)
	prompt, _ := skill.New().Prompt(ctx)
	is.New(t).True(len(prompt) <= 16<<10 && strings.Contains(prompt, "not listed") && warnings.Len() > 0)
}

func TestCreateInstallRemove(t *testing.T) {
	is := is.New(t)
	repo := write(t, tree{"skills/a/SKILL.md": "---\nname: ../../src\n---\nA", "skills/a/x/y.txt": "y", "skills/a/link": "-> ../b", "skills/b/SKILL.md": "B"})
	for _, args := range []string{"init -q", "add .", "-c user.name=t -c user.email=t@example.com commit -qm x"} {
		is.NoErr(exec.Command("git", append([]string{"-C", repo}, strings.Fields(args)...)...).Run())
	}
	ctx, ws, _ := project(t, tree{"src/keep": "x"})
	exists := func(name string) bool { _, err := os.Lstat(filepath.Join(ws.Dir(), name)); return err == nil }

	_, err := skill.Create(ws, "mine")
	is.NoErr(err)
	for _, name := range []string{"mine", "../x", "", ".."} {
		_, err = skill.Create(ws, name)
		is.True(err != nil)
	}
	_, err = skill.Install(ctx, ws, repo+"#skills/b")
	is.NoErr(err)
	for _, source := range []string{"file://" + repo, "--help", "word", repo + "#missing"} {
		_, err = skill.Install(ctx, ws, source)
		is.True(err != nil)
	}
	is.Equal(len(skill.New().List(ctx)), 2) // a refused install leaves nothing
	_, err = skill.Remove(ws, "b")
	is.NoErr(err)
	installed, err := skill.Install(ctx, ws, "file://"+repo)
	is.NoErr(err)
	is.Equal(len(installed), 2)
	is.True(exists(".architect/installed-skills/a/x/y.txt") && !exists(".architect/installed-skills/a/link"))
	dir, err := skill.Remove(ws, "../../src")
	is.NoErr(err)
	is.Equal(dir, ".architect/installed-skills/a")
	_, err = skill.Remove(ws, "../../src")
	is.True(err != nil && exists("src/keep"))
}

func TestGlobsInOneString(t *testing.T) {
	for _, globs := range []string{`*.js *.py`, `"*.js"; "*.py"`, `"*.js, *.py"`} {
		ctx, _, _ := project(t, tree{".claude/skills/a/SKILL.md": "---\nglobs: " + globs + "\n---\nBody"})
		is.New(t).Equal(skill.New().List(ctx)[0].Globs, []string{"*.js", "*.py"})
	}
}

func TestASkillWithoutAFolderIsNamed(t *testing.T) {
	ctx, _, warnings := project(t, tree{".architect/skills/django.md": "Body", ".architect/skills/README.md": "About"})
	skill.New().List(ctx)
	is.New(t).Equal(warnings.String(), "skipped the skill at .architect/skills/django.md: a skill needs a folder of its own, as in NAME/SKILL.md\n")
}

func TestASkillsFileByAnyOfItsPaths(t *testing.T) {
	is := is.New(t)
	ctx, ws, _ := project(t, tree{".claude/skills/a/SKILL.md": "Body", ".claude/skills/a/ref.md": "Detail"})
	for _, file := range []string{"./ref.md", ".claude/skills/a/ref.md", filepath.Join(ws.Dir(), ".claude/skills/a/ref.md")} {
		result, err := agent.Call(ctx, skill.New().Tool(), tool.Call{Args: fmt.Appendf(nil, `{"name":"a","file":%q}`, file)})
		is.NoErr(err)
		is.Equal(result.Text(), "Detail")
	}
}
