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
//
// Over HTTP, a token needs the issuer's signature, the server's URL as its audience, a subject and an expiry that has
// not passed, or the answer is 401. Without the scope it is 403. The issuer must publish OpenID Connect or RFC 8414
// metadata. A connection belongs to the user who opened it, and closes after 30 idle minutes. The tool ask_agent takes
// up to 64 tasks at once.
package mcpserver
