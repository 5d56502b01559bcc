package cli_test

import (
	"encoding/json"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func (w *world) commitAll() {
	for _, args := range []string{"init -q", "add .", "-c user.name=t -c user.email=t@example.com commit -qm change"} {
		w.NoErr(exec.Command("git", strings.Fields(args)...).Run())
	}
}

func TestAReportIsCheckedFirstAndWrittenHoweverTheRunEnds(t *testing.T) {
	w := newWorld(t)
	m := w.model(calls("read_file", `{"path":"../outside"}`), calls("read_file", `{"path":"missing"}`), says("The key is "+testKey))
	w.task(3, m, "--report", "run.txt")
	w.task(3, m, "--report", filepath.Join(w.write("file", ""), "run.md"))
	w.Equal(len(m.requests), 0)

	w.task(0, m, "--report", "out/run.MD", "--api-key", testKey)
	page := w.read("out/run.MD")
	w.holds(page, "success", "Refused calls", "../outside", "[hidden key]", "Steps: 3. Cost: $0.001")
	w.True(!strings.Contains(page, testKey) && !strings.Contains(page, "missing"))

	w.task(4, w.model(fails(401)), "--report", "run.json", "--api-key", testKey)
	w.holds(w.read("run.json"), `"status": "failed"`, "auth_error")
	w.True(!strings.Contains(w.read("run.json"), testKey))
	w.task(3, m, "--report", "run.json", "--max-steps", "many")
	w.holds(w.read("run.json"), "config_error")
}

func TestReview(t *testing.T) {
	w := newWorld(t)
	w.write("app/pay.py", "total = 1\n")
	w.commitAll()
	answer := `{"summary":"One defect.","findings":[{"path":"pay.py","line":2,"severity":"medium","message":"Divides by zero."}]}`
	m := w.model(says(strings.Replace(answer, "medium", "critical", 1)), says(answer))
	w.holds(w.exits(0, m.args("review", "--json")...).out, `"findings": []`)
	w.exits(3, m.args("review", "no-such-branch")...)
	w.exits(3, m.args("review", "--fail-on", "severe")...)
	w.Equal(len(m.requests), 0)

	w.write("app/pay.py", "total = 1\nrate = 1 / 0\n")
	w.commitAll()
	sarif := filepath.Join(t.TempDir(), "review.sarif")
	w.holds(w.exits(0, m.args("review", "HEAD~1", "-w", "app", "--fail-on", "high", "--report", sarif)...).out, "pay.py:2: medium: Divides by zero.")
	w.holds(m.last().body, "+rate = 1 / 0")
	w.holds(w.read(sarif), `"uri": "app/pay.py"`)
	w.exits(2, m.args("review", "HEAD~1", "--fail-on", "medium")...)
	w.exits(2, w.model(says("Looks fine.")).args("review", "HEAD~1", "--report", sarif)...)
	w.Equal(w.read(sarif), "")
}

func TestEvalComparesModelsAndWritesPredictions(t *testing.T) {
	w := newWorld(t)
	w.write("start/README", "")
	w.write("suite.yaml", "tasks: [{id: one, prompt: Write it, folder: start, check: test -f answer}]")
	m := w.model(func(out http.ResponseWriter, r modelRequest) {
		if r.Model == "gpt-4o" && !strings.Contains(r.body, "tool_call_id") {
			calls("write_file", `{"path":"answer","content":"42\n"}`)(out, r)
		} else {
			says("Done.")(out, r)
		}
	})
	args := m.args("eval", ".", "--no-sandbox", "--mode", "yolo")
	table := w.exits(0, append(args, "--models", "gpt-4o,gpt-4o-mini", "--repeat", "2", "--parallel", "2")...).out
	w.holds(strings.Join(strings.Fields(table), " "), "gpt-4o 2/2 100% 0 $0.0014 2.0", "gpt-4o-mini 0/2 0%")
	w.Equal(w.read("start/answer"), "")

	w.exits(3, append(args, "--repeat", "2", "--predictions", "p.jsonl")...)
	w.exits(3, append(args, "--task", "two")...)
	w.exits(0, append(args, "--predictions", "p.jsonl")...)
	var prediction map[string]string
	w.NoErr(json.Unmarshal([]byte(w.read("p.jsonl")), &prediction))
	w.holds(prediction["instance_id"]+prediction["model_name_or_path"]+prediction["model_patch"], "onegpt-4odiff --git", "+42")
}
