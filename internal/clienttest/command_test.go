package clienttest_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/matryer/is"
)

// An installation is the built command, with a home, a workspace and a model of its own.
type installation struct {
	*is.I
	t         *testing.T
	binary    string
	env, args []string
}

func install(t *testing.T) *installation {
	binary := os.Getenv("CLIENTTEST_BINARY")
	if binary == "" {
		t.Skip("run .ci/clients, which builds the command and installs the clients")
	}
	dir, upstream := t.TempDir(), httptest.NewServer(http.HandlerFunc(model))
	t.Cleanup(upstream.Close)
	i := &installation{
		I: is.New(t), t: t, binary: binary,
		env:  []string{"ARCHITECT_HOME=" + t.TempDir(), "HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "NODE_PATH=" + os.Getenv("NODE_PATH")},
		args: []string{"--workspace", dir, "--model", "gpt-4o", "--api-base", upstream.URL + "/v1"},
	}
	skill := filepath.Join(dir, ".architect", "skills", "deploy")
	i.NoErr(os.MkdirAll(skill, 0o755))
	i.NoErr(os.WriteFile(filepath.Join(skill, "SKILL.md"), []byte("---\nname: deploy\ndescription: Deploy\n---\nRun the script.\n"), 0o644))
	i.NoErr(os.WriteFile(filepath.Join(dir, "a.txt"), []byte("alpha\n"), 0o644))
	return i
}

// model reads a.txt and then says what it holds. The prompt can make it slow, or fail.
func model(w http.ResponseWriter, r *http.Request) {
	data, _ := io.ReadAll(r.Body)
	body, delta := string(data), `{"content":"It says alpha."}`
	if !strings.Contains(body, `"tool_call_id"`) {
		delta = `{"content":"Let me look.","tool_calls":[{"index":0,"id":"c","type":"function","function":{"name":"read_file","arguments":"{\"path\":\"a.txt\"}"}}]}`
		if strings.Contains(body, "BE SLOW") {
			time.Sleep(1200 * time.Millisecond) // past the first keep-alive
		}
	}
	if strings.Contains(body, "THEN FAIL") {
		http.Error(w, "upstream-secret", http.StatusUnauthorized)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, `data: {"choices":[{"index":0,"delta":%s,"finish_reason":"stop"}],"usage":{"prompt_tokens":100,"completion_tokens":10}}`+"\n\ndata: [DONE]\n\n", delta)
}

func (i *installation) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(i.t.Context(), i.binary, append(args, i.args...)...)
	cmd.Env = i.env
	return cmd
}

// listen starts a server, and returns it with its URL.
func (i *installation) listen(args ...string) (*exec.Cmd, string) {
	cmd := i.command(args...)
	stderr, err := cmd.StderrPipe()
	i.NoErr(err)
	i.NoErr(cmd.Start())
	i.t.Cleanup(func() { _ = cmd.Wait() })
	for lines := bufio.NewScanner(stderr); lines.Scan(); i.t.Log(lines.Text()) {
		if url := regexp.MustCompile(`listening on (http://\S+)`).FindStringSubmatch(lines.Text()); url != nil {
			return cmd, url[1]
		}
	}
	i.t.Fatal("the server did not start")
	return nil, ""
}
