package clienttest_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
)

// editorsModel plays the turns that acp-client.cjs expects.
func editorsModel(w http.ResponseWriter, r *http.Request) {
	call := func(name, args string) string {
		return fmt.Sprintf(`{"tool_calls":[{"index":0,"id":"c","type":"function","function":{"name":%q,"arguments":%q}}]}`, name, args)
	}
	data, _ := io.ReadAll(r.Body)
	body := string(data)
	var delta string
	switch {
	case strings.Contains(body, "THEN FAIL"):
		http.Error(w, "no", http.StatusUnauthorized)
		return
	case strings.Contains(body, "WAIT"):
		delta = call("run_command", `{"command":"echo $((6*7)); sleep 100"}`)
	default:
		delta = []string{
			call("write_todos", `{"todos":[{"title":"Edit","status":"in_progress"}]}`),
			call("mcp_files_read_file", `{"path":"a.txt"}`),
			call("edit_file", `{"path":"a.txt","old_str":"alpha","new_str":"beta"}`),
			call("run_command", `{"command":"cp a.txt b.txt"}`),
			`{"reasoning_content":"Hmm.","content":"Deployed."}`,
		}[strings.Count(body, `"tool_call_id"`)]
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, `data: {"choices":[{"index":0,"delta":%s,"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n", delta)
}

func TestTheTypeScriptACPClient(t *testing.T) {
	i := install(t)
	upstream := httptest.NewServer(http.HandlerFunc(editorsModel))
	defer upstream.Close()
	workspace := i.args[1] // the editor names it, so it is not given as a flag
	client := exec.CommandContext(t.Context(), "node", "acp-client.cjs", workspace, i.binary,
		"acp", "--model", "gpt-4o", "--api-base", upstream.URL+"/v1", "--allow-commands", "--allow-dangerous", "--no-sandbox")
	client.Env = i.env
	if output, err := client.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
