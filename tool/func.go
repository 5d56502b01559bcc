package tool

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"github.com/architect-sdk/architect/internal/runinfo"
)

// Func makes a tool of a typed function. In is a struct, and gives the schema as [SchemaFor] describes.
// An Out that is a string or a [Result] goes to the model as it is, and any other as JSON.
//
// The tool counts as one that may change anything, unless [ReadOnly] or [WithPreview] says otherwise.
func Func[In, Out any](name, description string, run func(context.Context, In) (Out, error), options ...Option) Tool {
	t := &funcTool[In, Out]{run: run, spec: Spec{Name: name, Description: description, Schema: SchemaFor[In]()}}
	if in := reflect.TypeFor[In](); in.Kind() != reflect.Struct && in.Kind() != reflect.Map {
		t.spec.Schema = &Schema{err: fmt.Errorf("the input must be a struct, not %s", in)}
	}
	for _, option := range options {
		option(&t.spec)
	}
	return t
}

// An Option adds to the [Spec] of a tool made by [Func].
type Option func(*Spec)

// ReadOnly promises that the tool changes nothing.
func ReadOnly() Option {
	return func(s *Spec) { s.ReadOnly = true }
}

// Confirm makes every call need approval, whatever the confirm mode. The approver is shown the reason.
func Confirm(reason string) Option {
	return func(s *Spec) { s.Confirm = cmp.Or(reason, "this tool always asks") }
}

// WithTimeout limits how long a call may take. See [Spec].
func WithTimeout(limit time.Duration) Option {
	return func(s *Spec) { s.Timeout = limit }
}

// Polls says that the model may repeat a call to wait for something, which is then no loop.
func Polls() Option {
	return func(s *Spec) { s.Polls = true }
}

// WithPreview declares what a call would do. See [Spec].
func WithPreview[In any](preview func(context.Context, In) (Effect, error)) Option {
	return func(s *Spec) {
		if in := reflect.TypeFor[In](); s.Schema != nil && s.Schema.of != nil && s.Schema.of != in {
			s.Schema = &Schema{err: fmt.Errorf("the preview takes a %s, and the tool a %s", in, s.Schema.of)}
		}
		s.Preview = func(ctx context.Context, call Call) (Effect, error) {
			in, err := decode[In](call)
			if err != nil {
				return Effect{}, err
			}
			return preview(ctx, in)
		}
	}
}

type funcTool[In, Out any] struct {
	spec Spec
	run  func(context.Context, In) (Out, error)
}

func (t *funcTool[In, Out]) Spec() Spec { return t.spec }

func (t *funcTool[In, Out]) Call(ctx context.Context, call Call) (Result, error) {
	in, err := decode[In](call)
	if err != nil {
		return Result{}, err
	}
	// A tool that another tool calls directly must not take that one's approval for its own.
	// A wrapper, which hands on the call unchanged, may have given this tool another name.
	if running := runinfo.CallFrom[Effect](ctx); running != nil && (running.Name != t.spec.Name && running.Name != call.Name || !bytes.Equal(running.Args, call.Args)) {
		ctx = runinfo.WithCall[Effect](ctx, nil)
	}
	out, err := t.run(ctx, in)
	if err != nil {
		return Result{}, err
	}
	switch out := any(out).(type) {
	case string:
		return Text(out), nil
	case Result:
		return out, nil
	}
	data, err := json.Marshal(out)
	return Text(string(data)), err
}

func decode[In any](call Call) (in In, err error) {
	if len(call.Args) == 0 {
		return in, nil
	}
	if err := json.Unmarshal(call.Args, &in); err != nil {
		return in, fmt.Errorf("invalid arguments: %w", err)
	}
	return in, nil
}
