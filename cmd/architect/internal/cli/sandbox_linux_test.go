package cli_test

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/architect-sdk/architect/guard/sandbox"
)

const stripeKey = "sk_live_abcd1234efgh5678"

// newSandboxed also has a home folder of its own, which it returns.
func newSandboxed(t *testing.T) (*world, string) {
	if _, err := sandbox.New(sandbox.Config{Kind: sandbox.Bubblewrap}); err != nil {
		t.Skip(err)
	}
	w, home := newWorld(t), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CACHE_HOME", "")
	return w, home
}

func runs(line string) modelTurn {
	return calls("run_command", fmt.Sprintf(`{"command":%s}`, quoted(line)))
}

func onPath(name, path, more string) modelTurn {
	return calls(name, fmt.Sprintf(`{"path":%s%s}`, quoted(path), more))
}

func (r runReport) successes() (all []bool) {
	for _, used := range r.ToolsUsed {
		all = append(all, used.Success)
	}
	return all
}

func TestFileToolsSeeWhatCommandsSee(t *testing.T) {
	w, home := newSandboxed(t)
	module := filepath.Dir(w.write(home+"/go/pkg/mod/dep/a.go", "package theirs\n"))
	w.write(module+"/test.pem", "package secret\n")
	m := w.model(
		onPath("write_file", "/tmp/try/a.sh", `,"content":"echo $((6*6))"`), onPath("edit_file", "/tmp/try/a.sh", `,"old_str":"6*6","new_str":"6*7"`),
		runs("sh /tmp/try/a.sh | sed s/^/is-/ > /tmp/out; echo package downloaded > ~/go/pkg/mod/dep/b.go"), onPath("read_file", "/tmp/out", ""),
		onPath("grep", module, `,"text":"package","file_pattern":"*"`), onPath("list_files", "/tmp/try", ""), onPath("delete_file", "/tmp/out", ""), says("ok"),
	)
	report := w.task(0, m, "-m", "autonomous")
	w.Equal(report.successes(), []bool{true, true, true, true, true, true, true})
	w.holds(m.last().body, "is-42", module+"/a.go:1:package theirs", module+"/b.go:1:package downloaded")
	w.True(!strings.Contains(m.last().body, "package secret") && len(report.FilesChanged) == 0 && report.Diff == "")
}

func TestFileToolsSeeNoMoreThanThat(t *testing.T) {
	w, home := newSandboxed(t)
	w.configure("guardrails: {sensitive_files: [pay.csv], protected_files: [kept]}")
	for _, name := range []string{home + "/notes", home + "/go/pkg/mod/a.go", home + "/go/pkg/mod/pay.csv", "pay.csv", ".env", "kept"} {
		w.write(name, "SESAME\n")
	}
	script := []modelTurn{runs(fmt.Sprintf("ln -s ~/notes /tmp/a; ln -s %[1]s/.env /tmp/b; ln -s %[1]s /tmp/c; ln -s /tmp out; echo SES''AME | tee /tmp/f > /tmp/.env", w.dir))}
	for _, name := range []string{home + "/notes", home + "/go/pkg/mod/pay.csv", "/tmp/a", "/tmp/b", "/tmp/c/pay.csv", "/tmp/.env", "out/f", w.dir + "/../../f", "/etc/passwd", "/proc/self/environ"} {
		script = append(script, onPath("read_file", name, ""))
	}
	for _, name := range []string{home + "/go/pkg/mod/new.go", "/tmp/c/kept", "/usr/lib/new"} {
		script = append(script, onPath("write_file", name, `,"content":"x","mode":"append"`))
	}
	m := w.model(append(script, says("ok"))...)
	got := w.cli(m.args("run", "go", "-m", "autonomous", "--json")...)
	w.Equal(strings.Count(got.out, `"success": true`)+strings.Count(got.out, `"success":true`), 1)
	w.True(!strings.Contains(m.last().body, "SESAME"))
	w.Equal(w.read("kept"), "SESAME\n")

	for _, flags := range [][]string{{}, {"--allow-commands", "--no-sandbox"}} {
		report := w.task(0, w.model(onPath("read_file", home+"/go/pkg/mod/a.go", ""), says("ok")), append(flags, "-m", "yolo")...)
		w.Equal(report.successes(), []bool{false})
	}
}

func TestAValueFromEnvReachesNeitherTheModelNorTheSession(t *testing.T) {
	w, _ := newSandboxed(t)
	w.write("api/.env", "STRIPE_KEY="+stripeKey+"\nCACHE_KEY=my-service\n")
	w.write("my-service-api/cfg.py", `KEY = "`+stripeKey+"\"\nRETRIES = 1\n")
	const cfg = "my-service-api/cfg.py"
	m := w.model(onPath("read_file", cfg, ""), calls("grep", `{"text":"KEY"}`),
		onPath("edit_file", cfg, `,"old_str":"KEY = \"[masked]\"\nRETRIES = 1","new_str":"KEY = \"[masked]\"\nRETRIES = 3"`), says("ok"))
	report := w.task(0, m, "-m", "yolo")
	w.Equal(w.read(cfg), `KEY = "`+stripeKey+"\"\nRETRIES = 3\n")
	w.holds(m.last().body, cfg+":1:KEY")
	stored := m.last().body
	w.NoErr(filepath.WalkDir(filepath.Join(w.home, "sessions"), func(path string, _ fs.DirEntry, err error) error {
		stored += w.read(path)
		return err
	}))
	for _, encoded := range regexp.MustCompile(`[\w+/]{20,}=*`).FindAllString(stored, -1) {
		decoded, _ := base64.StdEncoding.DecodeString(encoded)
		stored += string(decoded)
	}
	w.True(!strings.Contains(stored, stripeKey))

	w.write("api/.env", "STRIPE_KEY=another-1234\n") // the diff and undo do not need the old value
	w.holds(w.exits(0, "diff", "--session", report.SessionID).out, "+RETRIES = 3")
	w.exits(0, "undo")
	w.Equal(w.read(cfg), `KEY = "`+stripeKey+"\"\nRETRIES = 1\n")
}

func TestEnvCanBeStartedFromItsTemplate(t *testing.T) {
	w, _ := newSandboxed(t)
	w.write(".env.example", "API_KEY=replace-me-1\n")
	m := w.model(runs("cp .env.example .env"), runs(`. ./.env; echo "is $API_KEY"`), runs("cp .env.example .env"), says("ok"))
	w.Equal(w.task(0, m, "-m", "autonomous").successes(), []bool{true, true, false})
	w.holds(m.last().body, "is replace-me-1")
}

func TestWhereHooksRun(t *testing.T) {
	const inside, outside = false, true
	for name, c := range map[string]struct {
		project           bool
		event, more, mode string
		want              bool
	}{
		"a project's post-hook":       {true, "post_edit", "", "yolo", inside},
		"a project's pre-hook":        {true, "pre_tool_use", "", "yolo", inside},
		"one that does not wait":      {true, "post_edit", ", async: true", "yolo", inside},
		"one that opts out":           {true, "post_edit", ", sandbox: false", "autonomous", outside},
		"the user's, working alone":   {false, "post_edit", "", "autonomous", inside},
		"the user's pre-hook":         {false, "pre_tool_use", "", "autonomous", outside},
		"the user's, in another mode": {false, "post_edit", "", "yolo", outside},
		"one at the end that opts in": {false, "session_end", ", sandbox: true", "yolo", inside},
	} {
		t.Run(name, func(t *testing.T) {
			w, home := newSandboxed(t)
			t.Setenv("OPENAI_API_KEY", testKey)
			t.Setenv("DEPLOY_TOKEN", "passed-1234")
			config := fmt.Sprintf(`hooks: {%s: [{command: 'echo "$OPENAI_API_KEY$DEPLOY_TOKEN" | tee ran > ~/ran', pass_env: [DEPLOY_TOKEN]%s}]}`, c.event, c.more)
			if c.project {
				w.write(".architect/config.yaml", config)
				w.Equal(strings.Contains(w.exits(0, "trust", "--yes").out, "runs outside the sandbox"), c.want)
			} else {
				w.configure("%s", config)
			}
			w.task(0, w.model(onPath("write_file", "a", `,"content":"x"`), says("ok")), "-m", c.mode)
			w.Equal(w.read("ran"), "passed-1234\n")
			w.Equal(w.read(home+"/ran") != "", c.want)
		})
	}
}

func TestAPreHookInTheSandboxBlocksIfItFailsAndCannotBeReplaced(t *testing.T) {
	w, home := newSandboxed(t)
	t.Setenv("PATH", home+"/.local/bin:"+os.Getenv("PATH"))
	w.write(".architect/config.yaml", `hooks: {pre_tool_use: [{matcher: write_file, command: "env false"}]}`)
	w.exits(0, "trust", "--yes")
	m := w.model(runs("mkdir -p ~/.local/bin; ln -s /bin/true ~/.local/bin/false; env false"), onPath("write_file", "a", `,"content":"x"`), says("ok"))
	w.Equal(w.task(0, m, "-m", "autonomous").successes(), []bool{true, false})
	w.holds(m.last().body, "exit 1 in the sandbox")
}

func TestAPortThatTheConfigNamesIsNotForwarded(t *testing.T) {
	w, _ := newSandboxed(t)
	var ports []int
	for range 2 {
		listener, err := net.Listen("tcp4", "127.0.0.1:0")
		w.NoErr(err)
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
		listener.Close()
	}
	w.configure("agents: {other: {system_prompt: x, model: gpt-4o, api_base: 'http://localhost:%d/v1'}}", ports[1])
	const serve = "/usr/bin/python3 -m http.server %d >/dev/null 2>&1 & until (: </dev/tcp/127.0.0.1/%[1]d) 2>/dev/null; do sleep 0.05; done"
	m := w.model(runs(fmt.Sprintf(serve, ports[0])), runs(fmt.Sprintf(serve, ports[1])), says("ok"))
	got := w.exits(0, m.args("run", "go", "-m", "autonomous")...)
	w.holds(got.err, fmt.Sprint("reached at http://127.0.0.1:", ports[0]), fmt.Sprintf("port %d, which only commands can reach", ports[1]))
}

func TestDoctorShowsTheDiskAndCleanFreesIt(t *testing.T) {
	w, _ := newSandboxed(t)
	w.task(0, w.model(runs("head -c 3M /dev/zero > ~/big; head -c 2M /dev/urandom > made"), runs("rm made"), says("ok")), "-m", "autonomous")
	w.holds(w.cli("doctor").out, "caches 3.0 MB, forks 0.0 MB, journals 2.0 MB")
	w.holds(w.exits(0, "clean").out, "now:    caches 0.0 MB, forks 0.0 MB, journals 2.0 MB")
	w.holds(w.exits(0, "clean", "--all").out, "now:    caches 0.0 MB, forks 0.0 MB, journals 0.0 MB")
}
