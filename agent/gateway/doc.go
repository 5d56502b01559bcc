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
package gateway
