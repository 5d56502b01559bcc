// Package mcp gives an agent the tools of Model Context Protocol (MCP) servers. A server is either a command to start
// or a URL.
//
//	client, failures := mcp.Connect(ctx, mcp.Server{Name: "docs", Command: "docs-server"})
//	defer client.Close()
//	for _, failure := range failures {
//		log.Print(failure)
//	}
//	a, err := architect.New(model, architect.WithTools(client.Toolset()))
//
// If one server cannot be reached, the others still work. [ParseConfig] reads servers from a .mcp.json file, and
// [Login] signs in to a server that uses OAuth.
package mcp
