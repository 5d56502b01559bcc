package providertest_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/providertest"
)

func TestARecordingReplaysElsewhereAndSaysWhereItDrifts(t *testing.T) {
	is, file := is.New(t), filepath.Join(t.TempDir(), "testdata", "run.json")
	run := func(model provider.Provider, dir, notes string) error {
		is.NoErr(os.WriteFile(filepath.Join(dir, "notes"), []byte("first\n"+notes+"\n"), 0o644))
		a, err := architect.New(model, architect.WithWorkspace(dir))
		is.NoErr(err)
		_, err = architect.Ask(t.Context(), a, "read the notes")
		return err
	}
	replay := func(ignore ...*regexp.Regexp) *providertest.Replayer {
		replayer, err := providertest.Replay(file, providertest.WithIgnored(ignore...))
		is.NoErr(err)
		return replayer
	}
	home, err := filepath.EvalSymlinks(t.TempDir())
	is.NoErr(err)
	recorder := providertest.Record(providertest.New(
		providertest.Call("read_file", `{"path": "notes"}`),
		providertest.Call("write_file", fmt.Sprintf(`{"path": %q, "content": "a < b"}`, filepath.Join(home, "out"))),
		providertest.Say("Read.")))
	is.NoErr(run(recorder, home, "blue 0.25s"))
	is.NoErr(recorder.Save(file))

	whole, elsewhere := replay(), t.TempDir()
	is.NoErr(run(whole, elsewhere, "blue 1.5s"))
	written, err := os.ReadFile(filepath.Join(elsewhere, "out"))
	is.NoErr(err)
	is.True(string(written) == "a < b" && whole.Left() == 0)

	drift, ok := errors.AsType[*providertest.Drift](run(replay(), t.TempDir(), "green 0.25s"))
	is.True(ok)
	is.Equal(drift.Place, "message 3 (tool), line 2")
	is.NoErr(run(replay(regexp.MustCompile("blue|green")), t.TempDir(), "green 0.25s"))
}
