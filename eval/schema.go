package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/tool"
)

const (
	schemaSendBacks = 3
	faultShown      = 2000 // bytes
)

type shaping struct {
	Failures int             `json:"failures"`
	Answer   json.RawMessage `json:"answer,omitempty"`
}

var shapingKey = tool.Key[shaping]{Name: state.Unforked("eval.schema"), Scope: tool.PerRequest}

// Schema requires the answer to be JSON that fits schema, bare or in a code fence. What is wrong goes back to the model
// three times at most. It asks in plain words, so it works on every provider, and one that can hold its model to a
// schema does that too. [JSON] gives the result.
func Schema(schema *tool.Schema) agent.Middleware { return shape(schema, schema.Validate) }

// SchemaFor is [Schema] for the schema that [tool.SchemaFor] derives. The answer must also decode into a T, and not be null.
func SchemaFor[T any]() agent.Middleware {
	schema := tool.SchemaFor[T]()
	return shape(schema, func(answer []byte) error {
		if string(answer) == "null" {
			return errors.New("null is no answer")
		}
		return cmp.Or(schema.Validate(answer), json.Unmarshal(answer, new(T)))
	})
}

func shape(schema *tool.Schema, check func([]byte) error) agent.Middleware {
	return func(next agent.Agent) agent.Agent {
		return agent.Func(func(ctx context.Context, s *agent.Session) error {
			source, err := schema.MarshalJSON()
			if err != nil {
				return err
			}
			if err := agent.ExpectAnswer(ctx, schema); err != nil {
				return err
			}
			rule := "Your final answer must be one JSON value that fits this JSON Schema, and nothing else:\n" + string(source)
			if !s.Answered() && !endsWith(s, rule) {
				s.Note("schema", rule)
			}
			// An answer that fitted, and that another check then sent back, is no longer the answer.
			if err := tool.Update(ctx, shapingKey, func(held *shaping) { held.Answer = nil }); err != nil {
				return err
			}
			for {
				if err := next.Run(withoutToolsIfStuck(ctx, schema), s); err != nil {
					return err
				}
				if done, err := checkShape(ctx, s, check, rule); done {
					return err
				}
			}
		})
	}
}

// withoutToolsIfStuck forbids calls once the answer has failed twice. Most servers of open models can hold a reply
// to a schema only then, and theirs are the models that need it.
func withoutToolsIfStuck(ctx context.Context, schema *tool.Schema) context.Context {
	if held, _ := tool.Get(ctx, shapingKey); held.Failures < 2 { // a damaged value has failed the run
		return ctx
	}
	return hook.With(ctx, hook.On(hook.PreLLMCall, func(_ context.Context, event *hook.Event) error {
		event.Request.ToolsOff = event.Request.ToolsOff || event.Request.AnswerSchema == schema
		return nil
	}))
}

func endsWith(s *agent.Session, note string) bool {
	history := s.Messages()
	return len(history) > 0 && history[len(history)-1].Text() == note
}

func checkShape(ctx context.Context, s *agent.Session, check func([]byte) error, rule string) (done bool, err error) {
	answer := []byte(text.Unfence(s.Answer()))
	fault := json.Unmarshal(answer, new(json.RawMessage))
	if fault == nil {
		fault = check(answer)
	}
	failures := 0
	err = tool.Update(ctx, shapingKey, func(held *shaping) {
		if held.Answer = answer; fault != nil {
			held.Answer = nil
			held.Failures++
		}
		failures = held.Failures
	})
	if err != nil || fault == nil {
		return true, err
	}
	report := "the answer does not fit the schema: " + text.Ends(fault.Error(), faultShown)
	failure := fmt.Errorf("%w: %s", agent.ErrCheckFailed, report)
	hook.Emit(ctx, &hook.Event{Kind: hook.Check, Text: report, Err: failure})
	if failures > schemaSendBacks {
		return true, failure
	}
	s.Note("schema", "Answer again, as "+report+"\n"+rule)
	return false, nil
}

// JSON returns the answer that [Schema] accepted for the session's current request, or nil.
func JSON(s *agent.Session) json.RawMessage {
	held, _ := tool.Get(s.Context(context.Background()), shapingKey) // a damaged value has failed the run
	return held.Answer
}
