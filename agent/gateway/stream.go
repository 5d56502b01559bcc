package gateway

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"time"

	"github.com/architect-sdk/architect/agent/internal/serving"
)

// openAfter is how long a stream's status is held back, so that a run that fails at once gets a status that says so.
const openAfter = time.Second

// stream sends the answer only when the run has ended. A stream cannot take text back, and until then any text may
// turn out to be a failed attempt, a remark before a tool call, or an answer that a check rejects.
func (g *gateway) stream(ctx context.Context, w http.ResponseWriter, j *job, head completion) *serving.Failure {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	head.Object = "chat.completion.chunk"
	out := &events{w: w, head: head, gone: cancel}

	var end ending
	done := make(chan *serving.Failure, 1)
	go func() {
		var failure *serving.Failure
		end, failure = g.run(ctx, j)
		done <- failure
	}()
	switch failure := out.await(done, g.keepAlive); {
	case failure != nil && !out.opened:
		return failure
	case failure != nil:
		out.send(errorOf(failure))
		return nil
	}

	out.open()
	out.chunk(choice{Delta: &message{Content: end.text}})
	out.chunk(choice{Delta: &message{}, FinishReason: &end.finish, StopReason: end.stop})
	if j.streamUsage {
		head.Choices, head.Usage = []choice{}, usageOf(j.session)
		out.send(head)
	}
	out.write("data: [DONE]\n\n")
	return nil
}

// events writes server-sent events.
type events struct {
	w      http.ResponseWriter
	head   completion
	gone   func() // called when the client cannot be reached
	opened bool
}

// await keeps the connection alive until the run is done.
func (e *events) await(done <-chan *serving.Failure, every time.Duration) *serving.Failure {
	for wait := min(openAfter, every); ; wait = every {
		select {
		case failure := <-done:
			return failure
		case <-time.After(wait):
			e.open()
			e.write(": working\n") // no blank line, which some clients take for an empty event
		}
	}
}

func (e *events) open() {
	if e.opened {
		return
	}
	e.opened = true
	header := e.w.Header()
	header.Set("Content-Type", "text/event-stream")
	header.Set("Cache-Control", "no-cache")
	header.Set("X-Accel-Buffering", "no") // for nginx
	e.chunk(choice{Delta: &message{Role: "assistant"}})
}

func (e *events) chunk(c choice) {
	chunk := e.head
	chunk.Choices = []choice{c}
	e.send(chunk)
}

func (e *events) send(value any) {
	data, _ := json.Marshal(value) // only strings and numbers
	e.write("data: " + string(data) + "\n\n")
}

func (e *events) write(text string) {
	serving.LimitWrite(e.w)
	if _, err := io.WriteString(e.w, text); err != nil {
		e.gone()
	}
	_ = http.NewResponseController(e.w).Flush() // the next write reports a failure
}
