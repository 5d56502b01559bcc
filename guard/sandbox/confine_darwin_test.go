package sandbox_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/tool/workspace"
)

func TestSeatbelt(t *testing.T) {
	socket := func(family, address string) string {
		return fmt.Sprintf("python3 -c 'import socket; s = socket.socket(%s); s.bind(%s); s.listen(); socket.socket(s.family).connect(s.getsockname())'", family, address)
	}
	service, err := net.Listen("tcp", "127.0.0.1:0")
	is.New(t).NoErr(err)
	defer service.Close()
	_, port, _ := net.SplitHostPort(service.Addr().String())
	for name, c := range map[string]struct {
		line  string
		works bool
	}{
		"writing in the workspace":   {"echo a > a.txt", true},
		"mktemp":                     {`f=$(mktemp) && echo a > "$f" && d=$(mktemp -d) && echo a > "$d/a"`, true},
		"git's shim":                 {"git --version", true},
		"make's shim":                {"make --version", true},
		"loopback":                   {socket("socket.AF_INET", `("127.0.0.1", 0)`), true},
		"a Unix socket":              {`cd "$TMPDIR" && ` + socket("socket.AF_UNIX", `"s"`), true},
		"a terminal":                 {"python3 -c 'import pty; pty.openpty()'", true},
		"a service of the machine":   {`python3 -c 'import socket; socket.create_connection(("127.0.0.1", ` + port + `))'`, false},
		"reading a secret file":      {"cat .env", false},
		"reading beside the project": {"cat ../outside/a.txt", false},
		"writing beside the project": {"echo b > ../outside/a.txt", false},
	} {
		t.Run(name, func(t *testing.T) {
			is, root := is.New(t), t.TempDir()
			for _, file := range []string{"work/.env", "outside/a.txt"} {
				is.NoErr(os.MkdirAll(filepath.Dir(filepath.Join(root, file)), 0o755))
				is.NoErr(os.WriteFile(filepath.Join(root, file), []byte("a\n"), 0o644))
			}
			ws, err := workspace.Open(filepath.Join(root, "work"))
			is.NoErr(err)
			defer ws.Close()
			box, err := sandbox.New(sandbox.Config{Kind: sandbox.Seatbelt, CacheDir: t.TempDir()})
			is.NoErr(err)

			var output strings.Builder
			code, err := box.Run(workspace.With(t.Context(), ws), sandbox.Command{Line: c.line, Output: &output})
			is.NoErr(err)
			t.Log(output.String())
			is.Equal(code == 0, c.works)
		})
	}
}
