// Package mcpserver offers tools to other programs over the Model Context Protocol (MCP). [Server.Serve] talks over a
// pair of streams, and [Server.Handler] over HTTP with OAuth.
//
//	server, err := mcpserver.New(search.Tools(), mcpserver.WithWorkspace(ws))
//	if err != nil {
//		return err
//	}
//	err = server.Serve(ctx, os.Stdin, os.Stdout)
//
// Guardrails, hooks and undo work as they do in a run, because every call goes through [agent.Call]. Each connection
// has its own session, which remembers the files that it has read and changed.
//
// There is nobody to ask for approval, so a call that needs it is refused. A client can never run a command.
package mcpserver
