package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/runinfo"
)

// A Tool is one thing that a model may ask for. It must be safe for concurrent use.
type Tool interface {
	// Spec describes the tool. It must give the same answer every time.
	Spec() Spec
	// Call runs the tool. An error or a panic is shown to the model, and the run goes on unless it is [ErrFatal].
	Call(ctx context.Context, call Call) (Result, error)
}

// A Spec describes a tool to the model and to the agent.
type Spec struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Schema describes the arguments, which are checked against it before anything else happens.
	// Nil accepts any object.
	Schema *Schema `json:"schema,omitempty"`

	// Freeform, if set, lets a model that is trained for it write one argument as plain text, with no JSON around it.
	Freeform *Freeform `json:"freeform,omitempty"`

	// ReadOnly promises that no call changes anything. Such tools run in parallel, and read-only agents get them.
	ReadOnly bool `json:"-"`
	// Delegates promises that the tool changes things only through other calls that go through the agent, as a
	// sub-agent does. Those are checked one by one, so this call needs no approval, and read-only agents get the tool.
	Delegates bool `json:"-"`
	// Confirm, if set, is why every call needs approval, whatever the confirm mode.
	Confirm string `json:"-"`
	// Paged says that the tool bounds its own results, so they are not cut to fit the context. See [Room].
	Paged bool `json:"-"`
	// Timeout, if set, ends the context of a call that takes longer. The model is told. A ReadOnly tool that ignores
	// its context is left behind. Any other is waited for, so that what it changes is seen.
	Timeout time.Duration `json:"-"`
	// Polls says that repeating a call, with the same result, is a way to wait and not a loop.
	Polls bool `json:"-"`
	// Preview reports what a call would do, without doing it. Its error refuses the call; if that error quotes
	// files, return them as the effect's Reads, and the model sees it only if the guardrails allow the reads.
	//
	// Unless the tool is ReadOnly or Delegates, a call counts as one that may change anything if its effect lists no
	// file changes, no command, and no reads.
	Preview func(ctx context.Context, call Call) (Effect, error) `json:"-"`
	// Translate, if set, returns what a model's call may mean if it follows the habits of other tools, the best reading
	// first. A reading may be a call of another tool. The agent runs the first whose tool is on offer, or else the call as
	// it is. Guardrails and hooks see the one that runs.
	Translate func(call Call) []Call `json:"-"`
	// Offered, if set, is asked once a run whether the model should be told of this tool. See also [When].
	Offered func(ctx context.Context) bool `json:"-"`
}

// A Freeform is a tool's other shape, in which the whole input is one text. GPT-5 and later get it on the Responses API.
// The tool is still called with a JSON object, so guardrails and hooks see no difference.
type Freeform struct {
	// Argument names the string argument that the text becomes. No other may be required.
	Argument string `json:"argument"`
	// Description takes the place of the tool's own.
	Description string `json:"description"`
	// Grammar, if set, is a Lark grammar that the text must fit.
	Grammar string `json:"grammar,omitempty"`
}

// ErrNotRun marks the error of a check that never got to judge anything, for example because its runner is down.
// No change to the work can cure that.
var ErrNotRun = errors.New("the check could not be run")

// ErrFatal marks a tool's error that must fail the run, such as one that no other call could get around:
//
//	return "", fmt.Errorf("%w: the account is locked", tool.ErrFatal)
//
// The call gets a failed result, the later calls of its step stay open, and the run returns the error.
var ErrFatal = errors.New("a tool failed the run")

// CallID returns the id of the call that ctx was made for, or "". It is unique in its session and stays the same after
// a pause, so with the session's id it makes a key for an API that must not do a thing twice.
func CallID(ctx context.Context) string {
	if running, ok := ctx.Value(runinfo.InvocationKey{}).(runinfo.Invocation); ok {
		return running.CallID()
	}
	return ""
}

var portableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,63}$`)

// Validate reports what providers would refuse in a set of tools: a bad name, a name used twice, or a broken schema.
func Validate(tools ...Tool) error {
	names := map[string]bool{}
	for _, t := range tools {
		if t == nil {
			return errors.New("a tool is nil")
		}
		switch s := t.Spec(); {
		case !portableName.MatchString(s.Name):
			return fmt.Errorf("tool name %q: use 1 to 64 letters, digits, _ and -, starting with a letter or _", s.Name)
		case names[s.Name]:
			return fmt.Errorf("two tools are named %s", s.Name)
		case s.Schema != nil && s.Schema.err != nil:
			return fmt.Errorf("tool %s: %w", s.Name, s.Schema.err)
		default:
			names[s.Name] = true
		}
	}
	return nil
}

// A Call is a model's request to run a tool.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Args is a JSON object. A provider may put any text here: the agent moves what is not an object to Malformed.
	Args json.RawMessage `json:"args"`
	// Malformed holds arguments that were not a JSON object. Such a call never runs.
	Malformed string `json:"malformed,omitempty"`
}

// A Result is what a call gives back to the model.
type Result struct {
	// CallID and Name are filled in by the agent.
	CallID string `json:"call_id"`
	Name   string `json:"name"`
	// Parts holds text and images.
	Parts  []Part `json:"parts"`
	Failed bool   `json:"failed,omitempty"`
	// Refused is set by the agent, beside Failed, if a rule or a person stopped the call or had its changes reverted.
	Refused bool `json:"refused,omitempty"`
	// Data is JSON for the front end, such as the rows of a chart. Events and the session have it, and the model does not.
	Data json.RawMessage `json:"data,omitempty"`
	// Poll says that the call was a way to wait, so repeating it is no loop. The agent sets it if the [Spec] says Polls.
	Poll bool `json:"poll,omitempty"`
}

// Text returns a successful result that holds text.
func Text(text string) Result {
	return Result{Parts: []Part{{Text: text}}}
}

// Text returns the result's text parts, a line break between each two.
func (r Result) Text() string {
	if len(r.Parts) == 1 {
		return r.Parts[0].Text
	}
	var texts []string
	for _, part := range r.Parts {
		if part.Text != "" {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n")
}
