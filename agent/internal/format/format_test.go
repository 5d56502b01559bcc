package format_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent/internal/format"
)

func FuzzSkim(f *testing.F) {
	f.Add([]byte(`{"version":3,"seq":0,"changes":{"header":{},"state":{"session:agent.spend":[{"source":"agent"}]}}}
{"version":3,"seq":1,"changes":{"header":{"outcome":{"status":"succeeded"}},"children":{"a":{"state":{"session:agent.spend":null}}}}}
`))
	f.Fuzz(func(t *testing.T, log []byte) {
		ending, err := format.Skim(func(yield func([]byte, error) bool) {
			bytes.Lines(log)(func(line []byte) bool { return yield(line, nil) })
		})
		is.New(t).True(err != nil || json.Valid(ending.Outcome) && json.Valid(ending.Spend))
	})
}
