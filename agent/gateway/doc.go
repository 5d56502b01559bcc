// Package gateway serves an agent over OpenAI's Chat Completions API. Any client of that API can then use your agent as
// if it were a model.
//
//	keys := gateway.NewKeys("keys.json")
//	err := http.ListenAndServe("localhost:8080", gateway.New(a, keys.Check))
//
// Each request starts one run, in a new session that holds the request's messages. The agent uses its own tools, and
// the client gets the final answer.
//
// The run uses the request's context. It is cancelled when the client hangs up, and your HTTP middleware can add a
// workspace, guardrails or hooks for that one request.
//
// # Statuses
//
// A malformed request gets 400, as does n above 1 or a tool_choice that demands a call. A bad key gets 401, a body that
// takes over 30 seconds 408, and one over 8 MB 413. A run that fails gets 500, or 502 if its model failed, 503 at a
// shutdown and 504 after a timeout, with X-Should-Retry: false. A stream that fails after its first second ends with an
// error event, and without the final DONE.
//
// A page in a browser can use the gateway from any site, if it sends a key.
package gateway
