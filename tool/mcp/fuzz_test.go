package mcp_test

import (
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/tool/mcp"
)

func FuzzParseConfig(f *testing.F) {
	f.Add(`{"mcpServers": {"a": {"command": "${A:-x}", "args": ["${B}"], "env": {"K": "v"}}, "b": {"type": "sse", "url": "https://example.com"}}}`)
	f.Fuzz(func(t *testing.T, content string) {
		servers, _ := mcp.ParseConfig([]byte(content), func(string) string { return "value" })
		for _, server := range servers {
			is.New(t).True(server.Command != "" || server.URL != "")
		}
	})
}
