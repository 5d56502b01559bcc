package attach_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent/attach"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/tool/workspace"
)

func ExampleBytes() {
	part, _ := attach.Bytes("notes.txt", []byte("Use tabs.\n"))
	fmt.Println(strings.TrimSpace(part.Text))
	// Output:
	// <attachment name="notes.txt">
	// Use tabs.
	// </attachment>
}

// inHome makes a home folder with a workspace called work in it.
func inHome(t testing.TB) (ctx context.Context, home string) {
	is := is.New(t)
	home, err := filepath.EvalSymlinks(t.TempDir())
	is.NoErr(err)
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	for name, content := range map[string]string{
		"work/src/a.go": "one\ntwo\nthree\n", "work/my notes.md": "NOTES\n", "work/.env": "TOKEN=HIDDEN\n", "work/payroll/june.csv": "HIDDEN\n",
		"log.txt": "first\nsecond\nthird\n", "My Shots/a b.png": "\x89PNG\r\n\x1a\n", "long.txt": strings.Repeat("line\n", 3000), "app.bin": "\x00\x01",
		".aws/credentials": "HIDDEN\n", "other/.env": "HIDDEN\n", "store/keys.json": "HIDDEN\n", "deploy": "-----BEGIN OPENSSH PRIVATE KEY-----\nHIDDEN\n",
	} {
		is.NoErr(os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o755))
		is.NoErr(os.WriteFile(filepath.Join(home, name), []byte(content), 0o644))
	}
	is.NoErr(os.Symlink(filepath.Join(home, ".aws", "credentials"), filepath.Join(home, "link.txt")))
	is.NoErr(os.Symlink(filepath.Join(home, "log.txt"), filepath.Join(home, "work", "out.txt")))
	ws, err := workspace.Open(filepath.Join(home, "work"), workspace.WithPrivatePaths(filepath.Join(home, "store")))
	is.NoErr(err)
	t.Cleanup(func() { ws.Close() })
	return guard.With(workspace.With(t.Context(), ws), guard.Sensitive("payroll/**")), home
}

func describe(mentions []attach.Mention) (all string) {
	for _, m := range mentions {
		if m.Err != nil {
			all += "refused: " + m.Err.Error()
		}
		for _, part := range m.Parts {
			all += part.Text
			if part.Image != nil {
				all += part.Image.MediaType
			}
		}
	}
	return all
}

func TestTypedMentions(t *testing.T) {
	ctx, home := inHome(t)
	for message, want := range map[string][2]string{ // what it must hold, and must not
		"see @src/a.go, please":                {"three", "refused"},
		"@src/a.go:2-2":                        {"two", "three"},
		"(@src/a.go#L2-L3).":                   {"three", "one"},
		`@"my notes.md".`:                      {"NOTES", "refused"},
		`@my\ notes.md`:                        {"NOTES", "refused"},
		"@src":                                 {"a.go", "refused"},
		"@~/log.txt:2":                         {"second", "third"},
		"@../log.txt":                          {"third", "refused"},
		"@" + home + "/work/src/a.go":          {`name="src/a.go"`, "refused"},
		home + `/My\ Shots/a\ b.png `:          {"image/png", "refused"},
		"'" + home + "/My Shots/a b.png'":      {"image/png", "refused"},
		"file://" + home + "/log.txt":          {"first", "refused"},
		"@~/log.txt:9":                         {"only 3 lines", "first"},
		"@src/a.go:3-1":                        {"range", "two"},
		"@~/long.txt":                          {"too long", "attachment"},
		"@~/long.txt:2999-4000":                {"line\nline\n</", "refused"},
		"@~/app.bin":                           {"not text", "attachment"},
		"@src/b":                               {"no such file", "attachment"},
		"@missing.py":                          {"no such file", "attachment"},
		"@~/missing":                           {"no such file", "attachment"},
		"@out.txt":                             {"refused", "first"},
		"@.env":                                {"refused", "HIDDEN"},
		"@payroll/june.csv":                    {"refused", "HIDDEN"},
		"@~/work/payroll/june.csv":             {"refused", "HIDDEN"},
		"@../work/payroll/june.csv":            {"refused", "HIDDEN"},
		"@~/.aws/credentials":                  {"secret", "HIDDEN"},
		"@~/link.txt":                          {"secret", "HIDDEN"},
		"@~/other/.env":                        {"secret", "HIDDEN"},
		"@~/store/keys.json":                   {"secret", "HIDDEN"},
		"@~/deploy":                            {"secret", "HIDDEN"},
		"@ann.lee @app.route @types/node a@b ": {"", "e"},
	} {
		if got := describe(attach.Mentions(ctx, message, message)); !strings.Contains(got, want[0]) || strings.Contains(got, want[1]) {
			t.Errorf("%s gave %q", message, got)
		}
	}
}

func TestTextThatNobodySawStaysInTheWorkspace(t *testing.T) {
	is := is.New(t)
	ctx, home := inHome(t)
	got := describe(attach.Mentions(ctx, "@src/a.go @missing.py @~/log.txt @"+home+"/log.txt", "[text 1: 40 lines]"))
	is.True(strings.Contains(got, "three") && !strings.Contains(got, "first") && !strings.Contains(got, "no such file"))
	is.Equal(attach.Mentions(ctx, home+"/log.txt", ""), nil)
}

func TestAPasteThatIsOnlyPaths(t *testing.T) {
	ctx, home := inHome(t)
	for pasted, want := range map[string]string{
		"src/a.go\n": "@src/a.go ", "~/log.txt src/a.go": "@~/log.txt @src/a.go ", home + "/My Shots/a b.png": `@"` + home + `/My Shots/a b.png" `,
		"src": "src", "see src/a.go": "see src/a.go", "/no/such/file": "/no/such/file", "$(cat src/a.go)": "$(cat src/a.go)", "src/*.go": "src/*.go",
	} {
		if got := attach.AsMentions(ctx, pasted); got != want {
			t.Errorf("%q gave %q", pasted, got)
		}
	}
}

func FuzzMentions(f *testing.F) {
	ctx, _ := inHome(f)
	for _, seed := range []string{`@"a\"b":1-2`, "@.env:1", "@payroll/june.csv#L0", "'~/link.txt'", `@src\ `} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, message string) {
		rest := strings.NewReplacer("~/", "", "payroll/", "", `\ `, "", `\"`, "").Replace(message)
		if strings.Contains(message, "..") || strings.ContainsAny(rest, `/\`) {
			t.Skip("it could lead out of the test's folder")
		}
		if got := describe(attach.Mentions(ctx, message, message)); strings.Contains(got, "HIDDEN\n") {
			t.Errorf("%q gave %q", message, got)
		}
	})
}
