package link

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/local"
	"github.com/architect-sdk/architect/internal/mask"
)

// version counts the changes to what operations mean. A change to their types shows in the [Protocol] by itself.
const version = 1

// Protocol names the protocol. Both ends must have the same.
var Protocol = sync.OnceValue(func() string {
	sum, seen := sha256.New(), map[reflect.Type]bool{}
	for _, name := range slices.Sorted(maps.Keys(operations)) {
		fmt.Fprint(sum, name, " ")
		for _, t := range append([]reflect.Type{reflect.TypeFor[header](), reflect.TypeFor[envelope]()}, operations[name].types()...) {
			describe(sum, t, seen)
		}
	}
	return fmt.Sprintf("%d.%x", version, sum.Sum(nil)[:4])
})

// Greeting starts the line with which a host begins. The [Protocol] follows.
const Greeting = "architect-host protocol "

// A header comes before the input of each operation.
type header struct {
	// Fork names the workspace, and is "" for the host's own.
	Fork  string
	Rules host.Rules
	Keep  []kept
}

type kept struct {
	Fork  string
	Token host.Token
}

// An envelope comes before each output. The last one has none, and may have an error.
type envelope struct {
	Secrets []mask.Secret
	Last    bool
	Err     error
}

// A call is one operation as the host's side sees it.
type call struct {
	*local.Host // nil until the controller has said hello
	server      *server
	space       *space
	rules       host.Rules
	// body is what follows the input.
	body io.Reader
}

// An operation takes one input, and gives any number of outputs.
type operation[In, Out any] struct {
	name string
	kind kind
	// streams says that it has several outputs.
	streams bool
	do      func(ctx context.Context, c call, in In, send func(Out) error) error
}

// A kind says what becomes of an operation when the stream is cut.
type kind int

const (
	once       kind = iota
	repeatable      // unless it streams, and has begun to
)

type served interface {
	serve(ctx context.Context, c call, input *decoder, send func(output []byte) error) error
	types() []reflect.Type
}

// operations is filled in while the package is initialised, and only read afterwards.
var operations = map[string]served{}

func streaming[In, Out any](name string, k kind, do func(context.Context, call, In, func(Out) error) error) *operation[In, Out] {
	op := &operation[In, Out]{name: name, kind: k, streams: true, do: do}
	operations[name] = op
	return op
}

// single makes an operation with one output, which it gives with an error too.
func single[In, Out any](name string, k kind, do func(context.Context, call, In) (Out, error)) *operation[In, Out] {
	op := streaming(name, k, func(ctx context.Context, c call, in In, send func(Out) error) error {
		out, err := do(ctx, c, in)
		if sendErr := send(out); sendErr != nil {
			return sendErr
		}
		return err
	})
	op.streams = false
	return op
}

func (op *operation[In, Out]) serve(ctx context.Context, c call, input *decoder, send func([]byte) error) error {
	in, err := next[In](input)
	if err != nil {
		return err
	}
	return op.do(ctx, c, in, func(out Out) error { return send(marshal(out)) })
}

func (*operation[In, Out]) types() []reflect.Type {
	return []reflect.Type{reflect.TypeFor[In](), reflect.TypeFor[Out]()}
}

// nothing is the input or output of an operation that has none.
type nothing = bool
