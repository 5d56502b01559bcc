package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/matryer/is"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/mcp"
)

func TestMain(m *testing.M) {
	if os.Getenv("BE_A_SERVER") != "" {
		fmt.Println("[INFO] starting\n" + `{"level":"info"}` + "\n" + strings.Repeat("x", 9000))
		fmt.Println(`{"got":{"jsonrpc":"2.0"}}` + "\n" + `{"log":"` + strings.Repeat("x", 9000) + `"}`)
		_ = exec.Command("sleep", "60").Start() // a child that Close must end too
		_ = newServer(new(atomic.Int32), "env", "crash").Run(context.Background(), &sdk.StdioTransport{})
		return
	}
	os.Exit(m.Run())
}

func newServer(calls *atomic.Int32, names ...string) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, &sdk.ServerOptions{PageSize: 2})
	for _, name := range names {
		schema := `{"type":"object"}`
		if name == "odd" {
			schema = `{"$schema":"http://json-schema.org/draft-04/schema#","type":"object","properties":{"a":{"pattern":"(?=x)"},"b":{"type":"string"}}}`
		}
		server.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(schema)}, func(ctx context.Context, _ *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			calls.Add(1)
			switch name {
			case "crash":
				os.Exit(1)
			case "hang":
				select {
				case <-ctx.Done():
				case <-time.After(10 * time.Second):
				}
			case "env":
				return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: os.Getenv("SOME_API_KEY") + "|" + os.Getenv("BE_A_SERVER")}}}, nil
			}
			return &sdk.CallToolResult{StructuredContent: map[string]string{"called": name}}, nil
		})
	}
	return server
}

func handler(calls *atomic.Int32, names ...string) http.Handler {
	server := newServer(calls, names...)
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
}

func Example() {
	tracker := httptest.NewServer(handler(new(atomic.Int32), "issues.create"))
	defer tracker.Close()

	client, failures := mcp.Connect(context.Background(), mcp.Server{Name: "tracker", URL: tracker.URL})
	defer client.Close()
	for _, t := range client.Tools() {
		result, _ := t.Call(context.Background(), tool.Call{})
		fmt.Println(t.Spec().Name, result.Text(), len(failures))
	}
	// Output: mcp_tracker_issues_create {"called":"issues.create"} 0
}

func serve(t *testing.T, h http.Handler) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func connect(t *testing.T, server mcp.Server) *mcp.Client {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel() // the connection outlives it
	client, failures := mcp.Connect(ctx, server)
	t.Cleanup(client.Close)
	if len(failures) > 0 {
		t.Fatal(failures[0])
	}
	return client
}

// running counts the processes that have mark in their environment. Only Linux shows them.
func running(mark string) (n int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if env, _ := os.ReadFile("/proc/" + entry.Name() + "/environ"); strings.Contains(string(env), mark) {
			n++
		}
	}
	return n
}

func TestNamesSchemasAndEffects(t *testing.T) {
	is := is.New(t)
	names := []string{"a.b", "a_b", strings.Repeat("l", 70), strings.Repeat("l", 71), "odd"}
	tools := connect(t, mcp.Server{Name: "my server", URL: serve(t, handler(new(atomic.Int32), names...))}).Tools()
	is.NoErr(tool.Validate(tools...))
	is.Equal(len(tools), len(names))
	for i, name := range names {
		result, err := tools[i].Call(t.Context(), tool.Call{})
		is.NoErr(err)
		is.Equal(result.Text(), `{"called":"`+name+`"}`)
	}
	odd := tools[4].Spec()
	is.NoErr(odd.Schema.Validate([]byte(`{"a":"x"}`)))
	is.True(odd.Schema.Validate([]byte(`{"b":1}`)) != nil)
	effect, _ := odd.Preview(t.Context(), tool.Call{})
	is.Equal(effect, tool.Effect{URL: "mcp://my_server", Opaque: true})
}

func TestStdioKeepsKeysAndRecovers(t *testing.T) {
	is, mark := is.New(t), t.TempDir()
	t.Setenv("SOME_API_KEY", "private")
	client := connect(t, mcp.Server{Name: "s", Command: os.Args[0], Env: map[string]string{"BE_A_SERVER": mark}})
	crash, env := client.Tools()[0], client.Tools()[1]
	_, err := crash.Call(t.Context(), tool.Call{})
	is.True(strings.Contains(fmt.Sprint(err), "not repeated"))
	result, err := env.Call(t.Context(), tool.Call{})
	is.NoErr(err)
	is.Equal(result.Text(), "|"+mark)
	client.Close()
	_, err = env.Call(t.Context(), tool.Call{})
	is.True(err != nil)
	for tries := 0; running(mark) > 0 && tries < 500; tries++ { // a killed process takes a moment to go
		time.Sleep(10 * time.Millisecond)
	}
	is.Equal(running(mark), 0)
}

func TestBrokenServersAreNamed(t *testing.T) {
	is, mark := is.New(t), t.TempDir()
	var reached atomic.Bool
	other := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	client, failures := mcp.Connect(t.Context(),
		mcp.Server{Name: "missing", Command: "./no-such-server"},
		mcp.Server{Name: "dies", Command: "sh", Args: []string{"-c", "echo no database >&2"}},
		mcp.Server{Name: "mute", Command: "sleep", Args: []string{"60"}, Timeout: 50 * time.Millisecond, Env: map[string]string{"MARK": mark}},
		mcp.Server{Name: "moved", URL: serve(t, http.RedirectHandler(other, http.StatusTemporaryRedirect)), Token: "private"},
		mcp.Server{Name: "good", URL: serve(t, handler(new(atomic.Int32), "a"))},
	)
	defer client.Close()
	is.Equal(len(client.Tools()), 1)
	is.Equal(len(failures), 4)
	for i, want := range []string{"missing: start", "no database", "no answer in 50ms", "redirects"} {
		if !strings.Contains(failures[i].Error(), want) {
			t.Errorf("%v: want %q", failures[i], want)
		}
	}
	is.True(!reached.Load())
	is.Equal(running(mark), 0)
}

func TestHTTPNeverRepeatsACall(t *testing.T) {
	is := is.New(t)
	var calls atomic.Int32
	var current atomic.Value
	var drop atomic.Bool
	current.Store(handler(&calls, "a"))
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		is.Equal(r.Header.Get("Authorization"), "Bearer private")
		if drop.Swap(false) {
			current.Load().(http.Handler).ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		current.Load().(http.Handler).ServeHTTP(w, r)
	}))
	a := connect(t, mcp.Server{Name: "s", URL: url, Token: "private"}).Tools()[0]

	current.Store(handler(&calls, "a")) // a restart forgets the session
	_, err := a.Call(t.Context(), tool.Call{})
	is.NoErr(err)
	drop.Store(true) // the call runs, and its answer is lost
	_, err = a.Call(t.Context(), tool.Call{})
	is.True(strings.Contains(fmt.Sprint(err), "not repeated"))
	_, err = a.Call(t.Context(), tool.Call{})
	is.NoErr(err)
	is.Equal(calls.Load(), int32(3))
}

func TestACallTimesOut(t *testing.T) {
	hang := connect(t, mcp.Server{Name: "s", URL: serve(t, handler(new(atomic.Int32), "hang")), Timeout: time.Second}).Tools()[0]
	_, err := hang.Call(t.Context(), tool.Call{})
	is.New(t).True(strings.Contains(fmt.Sprint(err), "no answer in 1s"))
}

// scripted is a server's side of a talk with one tool, whose result has a 64-bit id and an item that nobody knows.
var scripted = []string{
	`{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}`,
	`{"tools":[{"name":"a","inputSchema":{"type":"object"}}]}`,
	`{"content":[{"type":"text","text":"kept"},{"type":"video","data":"?"}],"structuredContent":{"id": 1234567890123456789, "a": "<&>"}}`,
}

func TestResultsArriveWhole(t *testing.T) {
	reply := func(id int) string { return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"result":%s}`, id, scripted[id-1]) }
	overHTTP := func(kind, format string) mcp.Server {
		return mcp.Server{URL: serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var request struct{ ID int }
			switch _ = json.NewDecoder(r.Body).Decode(&request); {
			case r.URL.RequestURI() == "/v1/old?key=k":
				w.Header().Set("Location", "new?key=k")
				w.WriteHeader(http.StatusTemporaryRedirect)
			case r.URL.RequestURI() != "/v1/new?key=k":
				w.WriteHeader(http.StatusBadRequest)
			case request.ID == 0:
				w.WriteHeader(http.StatusAccepted)
			default:
				w.Header().Set("Content-Type", kind)
				fmt.Fprintf(w, format, reply(request.ID))
			}
		})) + "/v1/old?key=k"}
	}
	dir := t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\nread l; echo '%s'; read l; read l; echo '%s'; read l; echo '%s'; read l", reply(1), reply(2), reply(3))
	is.New(t).NoErr(os.WriteFile(dir+"/server", []byte(script), 0o700))
	for name, server := range map[string]mcp.Server{
		"stdio":  {Command: "sh", Args: []string{"./server"}, Dir: dir},
		"json":   overHTTP("application/json", "\n%s\n"),
		"events": overHTTP("text/event-stream; charset=utf-8", "event: message\r\ndata: %s\r\n\r\n"),
	} {
		t.Run(name, func(t *testing.T) {
			is := is.New(t)
			result, err := connect(t, server).Tools()[0].Call(t.Context(), tool.Call{})
			is.NoErr(err)
			is.Equal(result.Text(), "kept\n[Content that cannot be read was left out.]\n"+`{"id":1234567890123456789,"a":"<&>"}`)
		})
	}
}

func TestAKeyInTheURLIsNotQuoted(t *testing.T) {
	url := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	for _, rest := range []string{"/private/mcp?key=private", "/%zz?key=private"} {
		_, failures := mcp.Connect(t.Context(), mcp.Server{Name: "s", URL: url + rest})
		is.New(t).True(len(failures) == 1 && !strings.Contains(failures[0].Error(), "private"))
	}
}
