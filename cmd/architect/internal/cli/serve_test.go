package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/architect-sdk/architect/cmd/architect/internal/cli"
)

// A servedCLI is a command that listens. Its signal is the end of its context.
type servedCLI struct {
	url    string
	signal func()
	exit   func() int
	heard  chan string
}

var servedAddress = regexp.MustCompile(`listening on (http://[\d.:]+)`)

func (s *servedCLI) Write(stderr []byte) (int, error) {
	if match := servedAddress.FindSubmatch(stderr); match != nil {
		s.heard <- string(match[1])
	}
	return len(stderr), nil
}

func (w *world) serving(args ...string) *servedCLI {
	ctx, signal := context.WithCancel(w.t.Context())
	s := &servedCLI{signal: signal, heard: make(chan string, 1)}
	s.exit = sync.OnceValue(func() int {
		defer close(s.heard)
		return cli.Main(ctx, append([]string{"architect"}, args...), &bytes.Buffer{}, io.Discard, s)
	})
	go s.exit()
	w.t.Cleanup(func() { s.exit() })
	s.url = <-s.heard
	w.True(s.url != "") // it listens
	return s
}

// post returns the status and the body, or 0 and the error.
func (s *servedCLI) post(path, token, body string, header http.Header) (int, string) {
	request, _ := http.NewRequest(http.MethodPost, s.url+path, strings.NewReader(body))
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	request.Header.Set("Mcp-Session-Id", header.Get("Mcp-Session-Id"))
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	if header != nil {
		header.Set("Mcp-Session-Id", response.Header.Get("Mcp-Session-Id"))
	}
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(data)
}

func (s *servedCLI) chat(key, prompt string) (int, string) {
	return s.post("/v1/chat/completions", key, fmt.Sprintf(`{"messages":[{"role":"user","content":%q}]}`, prompt), nil)
}

func (s *servedCLI) status(key string) int {
	status, _ := s.chat(key, "go")
	return status
}

func TestServeWithKeysIsReadOnly(t *testing.T) {
	w := newWorld(t)
	m := w.model(calls("write_file", `{"path":"b.txt","content":"b"}`), says("I cannot."))
	s := w.serving(m.args("serve", "--port", "0", "--mode", "yolo")...)
	w.Equal(s.status(""), 401)
	key := strings.TrimSpace(w.exits(0, "keys", "new", "ci").out)
	w.Equal(s.status(key), 200)
	w.Equal(w.read("b.txt"), "")

	listed := w.exits(0, "keys", "list").out + w.exits(0, "keys", "--json").out
	w.True(strings.Contains(listed, "ci") && !strings.Contains(listed, key))
	w.exits(1, "keys", "new", "ci")
	w.exits(0, "keys", "revoke", "ci")
	w.Equal(s.status(key), 401)
	w.exits(1, "keys", "revoke", "ci")
}

func TestServeAllowWriteKeepsGuardrailsAndCheckpoints(t *testing.T) {
	w := newWorld(t)
	w.configure("guardrails:\n  protected_files: ['*.lock']\n")
	m := w.model(calls("write_file", `{"path":"b.txt","content":"b"}`), calls("write_file", `{"path":"a.lock","content":"b"}`), says("Done."))
	w.Equal(w.serving(m.args("serve", "--port", "0", "--no-auth", "--allow-write")...).status(""), 200)
	w.Equal([]string{w.read("b.txt"), w.read("a.lock")}, []string{"b", ""})
	w.exits(0, "undo")
	w.Equal(w.read("b.txt"), "")
}

func TestServeRefusesBadFlags(t *testing.T) {
	w := newWorld(t)
	m := w.model(says("no"))
	for _, flags := range [][]string{{"--no-auth", "--host", "0.0.0.0"}, {"--no-auth", "--host", ""}, {"--port", "70000"}, {"--max-runs", "0"}} {
		w.exits(3, m.args(append([]string{"serve"}, flags...)...)...)
	}
	taken, _ := url.Parse(m.url)
	w.holds(w.exits(1, m.args("serve", "--port", taken.Port())...).err, "another address or port")
}

func TestServe200RunsAtOnceAndDrain(t *testing.T) {
	const runs = 200
	w := newWorld(t)
	var arrived, clients sync.WaitGroup
	arrived.Add(runs)
	release := make(chan struct{})
	m := w.model(func(out http.ResponseWriter, r modelRequest) {
		last := r.Messages[len(r.Messages)-1]
		var text string
		_ = json.Unmarshal(last.Content, &text)
		if last.Role == "tool" {
			says(text)(out, r)
			return
		}
		arrived.Done()
		<-release
		calls("read_file", fmt.Sprintf(`{"path":%q}`, text))(out, r)
	})
	for i := range runs {
		w.write(fmt.Sprint("f", i), fmt.Sprintf("content %d.", i))
	}
	s := w.serving(m.args("serve", "--port", "0", "--no-auth", "--max-runs", fmt.Sprint(runs))...)
	for i := range runs {
		clients.Go(func() {
			if status, body := s.chat("", fmt.Sprint("f", i)); status != 200 || !strings.Contains(body, fmt.Sprintf("content %d.", i)) {
				t.Errorf("run %d: %d %s", i, status, body)
			}
		})
	}
	arrived.Wait()
	pastLimit := s.status("")
	s.signal()
	for s.status("") != 0 { // until it takes no more connections
		time.Sleep(time.Millisecond)
	}
	close(release)
	clients.Wait()
	w.Equal(pastLimit, 429)
	w.Equal(s.exit(), 0)
}

func TestServeCancelsWhatOutlastsTheDrain(t *testing.T) {
	w := newWorld(t)
	started := make(chan *servedCLI, 1)
	m := w.model(func(out http.ResponseWriter, r modelRequest) {
		(<-started).signal()
		hangs(out, r)
	})
	s := w.serving(m.args("serve", "--port", "0", "--no-auth", "--drain", "0.01")...)
	started <- s
	w.Equal(s.status(""), 503)
	w.Equal(s.exit(), 0)
}
