package hook

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/hide"
	"github.com/architect-sdk/architect/tool"
)

// plainEvent is an Event without its methods.
type plainEvent Event

type encodedEvent struct {
	plainEvent
	Tool   *encodedTool `json:"tool,omitempty"`
	Effect *tool.Effect `json:"effect,omitempty"`
	Files  []string     `json:"files,omitempty"`
	// Error is a pointer, as even an error with no text must not read as a success.
	Error   *string  `json:"error,omitempty"`
	ErrorIs []string `json:"error_is,omitempty"`
	Seconds float64  `json:"seconds,omitempty"`
	Notes   []string `json:"notes,omitempty"`
}

type encodedTool struct {
	Name      string `json:"name"`
	ReadOnly  bool   `json:"read_only,omitempty"`
	Delegates bool   `json:"delegates,omitempty"`
}

// MarshalJSON encodes what happened. It leaves out what only repeats the agent's own settings and history:
// the request, and the description and schema of a tool.
func (e Event) MarshalJSON() ([]byte, error) {
	row := encodedEvent{plainEvent: plainEvent(e), Seconds: e.Duration.Seconds(), Notes: e.Notes}
	if e.Tool != nil {
		row.Tool = &encodedTool{e.Tool.Name, e.Tool.ReadOnly, e.Tool.Delegates}
	}
	if e.Effect != nil {
		row.Effect, row.Files = new(hide.Effect(e.secrets, *e.Effect)), e.Effect.Files()
	}
	if e.Err != nil {
		row.Error, row.ErrorIs = new(e.Err.Error()), causesOf(e.Err, e.secrets)
	}
	data, err := json.Marshal(row)
	return hide.JSON(e.secrets, data), err
}

// UnmarshalJSON decodes what [Event.MarshalJSON] encoded. In the decoded Err, [errors.Is] still finds a plain error
// such as [context.Canceled], and [errors.As] a stop or a provider's fault.
func (e *Event) UnmarshalJSON(data []byte) error {
	var row encodedEvent
	if err := json.Unmarshal(data, &row); err != nil {
		return err
	}
	*e = Event(row.plainEvent)
	e.Effect, e.Notes, e.Duration = row.Effect, row.Notes, time.Duration(math.Round(row.Seconds*float64(time.Second)))
	if row.Tool != nil {
		e.Tool = &tool.Spec{Name: row.Tool.Name, ReadOnly: row.Tool.ReadOnly, Delegates: row.Tool.Delegates}
	}
	if row.Error != nil {
		e.Err = &decodedError{*row.Error, row.ErrorIs}
	}
	return nil
}

// causesOf names the errors at the bottom of err's chain.
func causesOf(err error, secrets *redact.Masker) (names []string) {
	const longestName = 200 // bytes. A longer text is a report, and no error that anyone compares with
	var inner []error
	switch err := err.(type) { //nolint:errorlint // this is the walk that errors.Is makes
	case *decodedError:
		return err.causes
	case interface{ Unwrap() error }:
		inner = []error{err.Unwrap()}
	case interface{ Unwrap() []error }:
		inner = err.Unwrap()
	case nil:
	default:
		if name := nameOf(err); len(name) <= longestName {
			return []string{secrets.Mask(name)}
		}
	}
	for _, each := range inner {
		names = append(names, causesOf(each, secrets)...)
	}
	return names
}

// nameOf gives TYPE=VALUE for an error that is a string, and the text of any other.
func nameOf(err error) string {
	if value := reflect.ValueOf(err); value.Kind() == reflect.String {
		return value.Type().String() + "=" + value.String()
	}
	return err.Error()
}

type decodedError struct {
	text   string
	causes []string
}

func (e *decodedError) Error() string { return e.text }

func (e *decodedError) Is(target error) bool { return slices.Contains(e.causes, nameOf(target)) }

func (e *decodedError) As(target any) bool {
	into := reflect.ValueOf(target).Elem()
	for _, cause := range e.causes {
		if value, ok := strings.CutPrefix(cause, into.Type().String()+"="); ok && into.Kind() == reflect.String {
			into.SetString(value)
			return true
		}
	}
	return false
}
