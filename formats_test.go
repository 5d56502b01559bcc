//go:build unix

package architect_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool/workspace"
)

// released lays out what a release stored for two requests in one session. The first changed a.txt and made new/b.txt.
// The second deleted c.txt and made e.txt, which an undo then removed.
func released(t *testing.T, format string) (*filetest.Project, store.Store, *agent.Session) {
	is, home := is.New(t), t.TempDir()
	p := filetest.New(t, filetest.Files{"a.txt": "two\n", "new/b.txt": "new\n"}, workspace.WithCheckpoints(home+"/checkpoints"))
	places := strings.NewReplacer("{PROJECT}", p.Dir(), "{HOME}", home, "{PATHID}", host.PathID(p.Dir()), "/store/", "/"+host.PathID(p.Dir())+"/")
	stored := os.DirFS("testdata/" + format)
	is.NoErr(fs.WalkDir(stored, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(stored, name)
		name = filepath.Join(home, places.Replace(name))
		return errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(places.Replace(string(data))), 0o600))
	}))
	sessions := store.Files(home + "/sessions")
	list, err := sessions.List(t.Context())
	is.NoErr(err)
	session, err := sessions.Load(t.Context(), list[0].ID)
	is.NoErr(err)
	return p, sessions, session
}

func TestWhatAReleaseStoredGoesOn(t *testing.T) {
	for _, format := range []string{"format1", "format2"} {
		t.Run(format, func(t *testing.T) {
			is := is.New(t)
			p, sessions, s := released(t, format)
			is.Equal(s.Answer(), "Second.")
			patch, err := s.Diff()
			is.NoErr(err)
			is.True(strings.Contains(patch, "-one\n+two\n") && strings.Contains(patch, "-gone\n") && !strings.Contains(patch, "e.txt"))

			s.Say("third")
			is.NoErr(work(t, p, s, []providertest.Reply{editing("a.txt", "two", "three")}, architect.WithStore(sessions)))
			s, err = sessions.Load(t.Context(), s.ID())
			is.NoErr(err)
			patch, err = s.Diff()
			is.NoErr(err)
			is.True(strings.Contains(patch, "-one\n+three\n"))

			undone, err := p.Rewind(t.Context(), "1", careful)
			is.NoErr(err)
			is.Equal(len(undone), 4)
			is.Equal(p.Snapshot(), filetest.Files{"a.txt": `-rw-r--r-- "one\n"`, "c.txt": `-rw-r--r-- "gone\n"`})
			patch, err = s.Diff()
			is.NoErr(err)
			is.Equal(patch, "")
		})
	}
}

func TestAnUndoOfAReleaseIsRedoneAndItsRequestsStayApart(t *testing.T) {
	is := is.New(t)
	p, _, s := released(t, "format2")
	is.Equal(s.FilesChanged(), []string{"a.txt", "c.txt", "new/b.txt"})
	_, err := p.Redo(t.Context(), careful)
	is.NoErr(err)
	is.Equal(p.Read("e.txt"), "undone\n")
	is.Equal(s.FilesChanged(), []string{"a.txt", "c.txt", "e.txt", "new/b.txt"})
	_, err = p.UndoTurn(t.Context(), careful)
	is.NoErr(err)
	is.Equal(s.FilesChanged(), []string{"a.txt", "new/b.txt"})
}

func TestARecordThatCannotBeReadIsNamed(t *testing.T) {
	for content, why := range map[string]string{`{"version":99}`: "version 99", `{"vers`: "damaged"} {
		is, home := is.New(t), t.TempDir()
		p := filetest.New(t, filetest.Files{"a": "1\n"}, workspace.WithCheckpoints(home))
		play(t, p, editing("a", "1", "2"))
		records, _ := filepath.Glob(home + "/*/records/*")
		is.NoErr(os.WriteFile(records[0], []byte(content), 0o600))
		_, err := p.Undo(t.Context(), careful)
		is.True(err != nil && strings.Contains(err.Error(), why))
		is.Equal(p.Read("a"), "2\n")
	}
}
