package agent

import (
	"context"
	"sync"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/tool"
)

// reportProgress turns what a tool passes to [tool.Report] into events, until stop is called.
func reportProgress(ctx context.Context, spec *tool.Spec, call *tool.Call) (reporting context.Context, stop func()) {
	if !hook.From(ctx).Hears(hook.ToolProgress) {
		return ctx, func() {}
	}
	var mu sync.Mutex
	stopped := false
	// The writer holds back what may be the start of a key, because a key can be split between two reports.
	masked := redact.From(ctx).Writer(progressEmitter{ctx, spec, call})
	listen := func(text string) {
		mu.Lock()
		defer mu.Unlock()
		if !stopped {
			_, _ = masked.Write([]byte(text)) // the emitter cannot fail
		}
	}
	return tool.WithProgress(ctx, listen), func() {
		mu.Lock()
		defer mu.Unlock()
		stopped = true
		_ = masked.Flush() // as above
	}
}

type progressEmitter struct {
	ctx  context.Context
	spec *tool.Spec
	call *tool.Call
}

func (e progressEmitter) Write(text []byte) (int, error) {
	hook.Emit(e.ctx, &hook.Event{Kind: hook.ToolProgress, Tool: e.spec, Call: e.call, Text: string(text)})
	return len(text), nil
}
