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
//
// A message may have 16 MB. Structured results arrive as they were sent, and so do PDFs and images of up to 3.75 MB.
// Other binary content is left out, with a note. A server's instructions go in the system prompt, up to 4 kB. If its
// list of tools changes, the model gets the new one at its next step. A lost connection is made again by the next call.
package mcp
