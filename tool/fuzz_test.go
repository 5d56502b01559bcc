package tool_test

import (
	"encoding/json"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/tool"
)

// A schema derived from a type has a shortcut for plain arguments, and the same schema parsed from text has none.
func FuzzDerivedAndParsedSchemasAgree(f *testing.F) {
	derived := tool.SchemaFor[struct {
		Path  string   `json:"path"`
		Line  int      `json:"line,omitempty"`
		Small uint8    `json:"small,omitempty"`
		Ratio float64  `json:"ratio,omitempty"`
		All   bool     `json:"all,omitempty"`
		Tags  []string `json:"tags,omitempty"`
	}]()
	text, err := json.Marshal(derived)
	is.New(f).NoErr(err)
	parsed, err := tool.ParseSchema(text)
	is.New(f).NoErr(err)
	for _, seed := range []string{
		`{"path":"a\\\"},","line":-3,"all":false}`, ` { "path" : "" , "ratio" : 1e3 } `, `{"path":1,"path":"a"}`, `{"path":"a","path":1}`,
		`{"small":300,"path":"a"}`, `{"p\u0061th":"a"}`, `{"path":"a","tags":["b"]}`, `{"path":{"a":"b"}}`, `{"path":null}`, `{}`, `[]`, `"{"`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		is.New(t).Equal(derived.Validate(data) == nil, parsed.Validate(data) == nil)
	})
}
