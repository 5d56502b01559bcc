package hook_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/hook"
)

func TestAnErrorIsStillOneAfterJSON(t *testing.T) {
	silent := errors.New("")
	for _, cause := range []error{agent.ErrMaxSteps, context.Canceled, agent.ErrBusy, silent} {
		is := is.New(t)
		data, err := json.Marshal(hook.Event{Kind: hook.SessionEnd, Err: errors.Join(fmt.Errorf("%w", cause))})
		is.NoErr(err)
		var event hook.Event
		is.NoErr(json.Unmarshal(data, &event))
		is.Equal(event.Err.Error(), cause.Error())
		is.True(errors.Is(event.Err, cause) && !errors.Is(event.Err, agent.ErrLoop))
	}
}

func FuzzEventJSON(f *testing.F) {
	f.Add(`{"event":"session_end","error":"x","error_is":["agent.Stop=paused"],"seconds":1.5}`)
	f.Add(`{"event":"tool_result","tool":{"name":"a"},"call":{"args":{}},"effect":{"changes":[{"path":"a","after":"YQ=="}]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		var event, again hook.Event
		if json.Unmarshal([]byte(text), &event) != nil {
			return
		}
		_, _ = errors.AsType[*agent.Pause](event.Err)
		data, err := json.Marshal(event.Clone())
		if err != nil { // a time that JSON takes in, and cannot give out
			return
		}
		is.New(t).NoErr(json.Unmarshal(data, &again))
		is.New(t).Equal(again.Err == nil, event.Err == nil)
	})
}
