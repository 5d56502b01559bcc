package mcp_test

import (
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/mcp"
)

// TestEverything holds the client to the protocol's reference server.
func TestEverything(t *testing.T) {
	script := os.Getenv("MCP_EVERYTHING")
	if script == "" {
		t.Skip("run .ci/mcp-everything")
	}
	t.Run("stdio", func(t *testing.T) {
		mark := t.TempDir()
		client := connect(t, mcp.Server{Name: "e", Command: "node", Args: []string{script, "stdio"}, Env: map[string]string{"MARK": mark}})
		exercise(t, client)
		is.New(t).Equal(running(mark), 1)
		client.Close()
		is.New(t).Equal(running(mark), 0)
	})
	t.Run("http", func(t *testing.T) {
		const address = "127.0.0.1:3001" // free, as the script gives this test a network of its own
		server := exec.Command("node", script, "streamableHttp")
		server.Env = []string{"PORT=3001"}
		is.New(t).NoErr(server.Start())
		t.Cleanup(func() { _ = server.Process.Kill(); _ = server.Wait() })
		for range 600 {
			if conn, err := net.Dial("tcp", address); err == nil {
				conn.Close()
				break
			}
			time.Sleep(50 * time.Millisecond)
		}
		exercise(t, connect(t, mcp.Server{Name: "e", URL: "http://" + address + "/mcp"}))
	})
}

func exercise(t *testing.T, client *mcp.Client) {
	is, tools := is.New(t), client.Tools()
	is.NoErr(tool.Validate(tools...))
	call := func(name, args string) tool.Result {
		i := slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Spec().Name == "mcp_e_"+name })
		is.True(i >= 0)
		result, err := agent.Call(t.Context(), tools[i], tool.Call{Args: []byte(args)})
		is.NoErr(err)
		is.True(!result.Failed)
		return result
	}
	is.Equal(call("echo", `{"message":"señor"}`).Text(), "Echo: señor")
	is.True(slices.ContainsFunc(call("get-tiny-image", `{}`).Parts, func(p tool.Part) bool { return p.Image != nil && p.Image.MediaType == "image/png" }))
	is.Equal(strings.Count(call("get-structured-content", `{"location":"Chicago"}`).Text(), `"temperature"`), 1)
}
