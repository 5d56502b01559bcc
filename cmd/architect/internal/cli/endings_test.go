package cli_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/architect-sdk/architect/cmd/architect/internal/cli"
)

func TestGivingUpExitsWithTwoAndPrintsTheReason(t *testing.T) {
	w := newWorld(t)
	m := w.model(calls("give_up", `{"reason":"No database."}`))
	r := w.task(2, m)
	w.Equal([]string{r.Status, r.StopReason, r.Output}, []string{"partial", "unfinished", "No database."})
	w.Equal(w.exits(2, m.args("run", "the task")...).out, "No database.\n")
}

func TestARemarkBesideACallIsNotTheOutput(t *testing.T) {
	w := newWorld(t)
	remark := delta(`{"content":"Let me look.","tool_calls":[{"index":0,"id":"a","function":{"name":"list_files","arguments":"{}"}}]}`)
	w.Equal(w.task(4, w.model(remark, fails(401))).Output, "")
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left on device") }

func TestOutputThatCannotBeWrittenIsAFailure(t *testing.T) {
	w := newWorld(t)
	w.task(0, w.model(says("ok")))
	for _, command := range []string{"sessions", "sessions show last", "agents"} {
		w.Equal(cli.Main(t.Context(), strings.Fields("architect "+command), strings.NewReader(""), fullDisk{}, io.Discard), 1)
	}
}

func TestADotenvGivesItsKeyWhateverElseItHolds(t *testing.T) {
	for _, content := range []string{"A=1\rOPENAI_API_KEY=sk-from-the-file\rB=2\r", "not a variable!\nOPENAI_API_KEY=sk-from-the-file\n"} {
		w := newWorld(t)
		t.Setenv("OPENAI_API_KEY", "")
		w.write(".env", content)
		m := w.model(says("ok"))
		w.task(0, m)
		w.holds(m.last().key, "sk-from-the-file")
	}
}
