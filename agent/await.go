package agent

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/runinfo"
	"github.com/architect-sdk/architect/tool"
)

// Await lets a tool pause the run for a value that comes from elsewhere: a person's answer, a login, or the result of
// a tool in a browser. Reason is for people, and request for the front end. Both are in the [Pause].
//
//	place, err := agent.Await[Place](ctx, "Share your location", struct{}{})
//	if err != nil {
//		return "", err
//	}
//
// At first it returns the pause. Once [Session.Decide] has given a value, the next run calls the tool again from its
// start, and Await then returns that value, or an error if it was denied. So put work that must not be repeated in [Once].
// A changed reason or request is a new question. The value is stored with the session.
func Await[Answer, Request any](ctx context.Context, reason string, request Request) (answer Answer, err error) {
	i := invocationIn(ctx)
	if i == nil || runinfo.Unattended(ctx) {
		return answer, errors.New("nobody can be asked for that here")
	}
	schema := tool.SchemaFor[Answer]()
	described, schemaErr := schema.MarshalJSON()
	asked, err := json.Marshal(request)
	if err := errors.Join(schemaErr, err); err != nil {
		return answer, err
	}
	s := i.session()
	key, _ := i.keyFor("await", reason, string(asked))
	held := s.inFlight(key)
	if held.Ruling == nil || held.hasNews() {
		if err := i.catchUp(); err != nil {
			return answer, err
		}
	}
	s.hearRuling(ctx, held)

	id := s.ID() + key
	switch {
	case held.Ruling == nil:
	case !held.Ruling.Approved:
		return answer, errors.New(strings.TrimSpace("the user gave no answer. " + held.Ruling.Reason))
	default:
		fault := schema.Validate(held.Ruling.Value) // a stored schema lacks the type's validate tags
		if fault == nil {
			return answer, json.Unmarshal(held.Ruling.Value, &answer)
		}
		id, reason = held.Pause.ID, fmt.Sprintf("%s (the last answer did not fit: %v)", reason, fault)
	}
	sum := sha256.Sum256([]byte(id))
	waiting := i.attempt.run.sign(ctx, hook.Waiting{
		ID: fmt.Sprintf("%x", sum[:16]), Call: i.attempt.call, Reason: reason, Request: asked, Schema: described,
	})
	s.updateFlight(key, func(f *flight) { f.Pause, f.Ruling = &waiting, nil })
	return answer, i.note(pauseFor(waiting))
}

// Once does a part of a tool's work one time, although the tool is called again after a pause inside it. Later it
// returns the first result, which must survive encoding/json. After an error, it tries again.
//
//	order, err := agent.Once(ctx, "reserve", func() (Order, error) { return shop.Reserve(ctx, item) })
//
// Agents that the tool runs, calls through [Call], and changes to the workspace do not need it.
func Once[T any](ctx context.Context, name string, do func() (T, error)) (value T, err error) {
	i := invocationIn(ctx)
	if i == nil {
		return do()
	}
	key, _ := i.keyFor("once", name)
	if done, err := i.recall(key, &value); done || err != nil {
		return value, err
	}
	if err := i.catchUp(); err != nil {
		return value, err
	}
	if value, err = do(); err != nil {
		return value, err
	}
	if err := i.remember(key, value); err != nil {
		return value, err
	}
	return value, i.attempt.run.save(ctx)
}
