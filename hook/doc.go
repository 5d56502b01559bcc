// Package hook lets your code, or a shell command, watch a run and step in.
//
//	logCalls := hook.On(hook.PreToolUse, func(ctx context.Context, event *hook.Event) error {
//		log.Println(event.Call.Name)
//		return nil // an error would block the call
//	})
//	format := hook.Shell(hook.Command{Name: "format", Event: hook.PostEdit, Line: "gofmt -w {file}", Files: []string{"*.go"}})
//	a, err := architect.New(model, architect.WithWorkspace("."), architect.WithHooks(logCalls, format))
//
// Everything that happens in a run is an [Event], and its [Kind] says which fields are set. architect.Stream, the logs
// and the traces all use these same events.
//
// To decide whether a call is allowed, prefer a guardrail: it also sees what the call would change.
//
// Command hooks skip a sub-agent's start, end, completion and error. In a dry run, no hook fires for a simulated call.
// In the sandbox, a post-hook shares the commands' /tmp and home, and a pre-hook gets its own, in which the model has
// planted nothing.
package hook
