package tool_test

import (
	"encoding/json"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/tool"
)

func TestAcceptTakesWhatIsPlainAndGuessesNothing(t *testing.T) {
	is := is.New(t)
	type row struct {
		N int64 `json:"n,omitempty"`
	}
	schema := tool.SchemaFor[struct {
		Path string `json:"path"`
		N    int64  `json:"n,omitempty"`
		Deep bool   `json:"deep,omitempty"`
		Rows []row  `json:"rows,omitempty"`
	}]()
	for sent, want := range map[string]string{
		`{"path": "7"}`:                                        `{"path": "7"}`,
		`{"path":"a<b","n":null,"rows":null}`:                  `{"path":"a<b"}`,
		`{"path":"7","n":" 9007199254740993","deep":"True"}`:   `{"deep":true,"n":9007199254740993,"path":"7"}`,
		`{"path":"a","rows":"[{\"n\":\"2.0\"},{\"n\":null}]"}`: `{"path":"a","rows":[{"n":2},{}]}`,
	} {
		got, err := schema.Accept(json.RawMessage(sent))
		is.NoErr(err)
		is.Equal(string(got), want)
	}
	for _, sent := range []string{`{"path":null}`, `{"path":"a","n":"2.5"}`, `{"path":"a","n":""}`, `{"path":"a","deep":"yes"}`, `{"path":"a","rows":"[{"}`} {
		_, err := schema.Accept(json.RawMessage(sent))
		is.True(err != nil)
	}
	_, err := schema.Accept(json.RawMessage(`{"file_path":"a"}`))
	is.True(strings.HasSuffix(err.Error(), "The right names are: deep, n, path (required), rows."))
}

func TestAcceptFollowsReferencesAndAlternatives(t *testing.T) {
	is := is.New(t)
	schema, err := tool.ParseSchema([]byte(`{"type":"object","$defs":{"count":{"type":"integer"}},"properties":{
		"a":{"anyOf":[{"$ref":"#/$defs/count"},{"type":"null"}]},"b":{"type":["string","number"]},"c":{"type":["null","string"]}}}`))
	is.NoErr(err)
	got, err := schema.Accept(json.RawMessage(`{"a":"1","b":"2","c":null}`))
	is.NoErr(err)
	is.Equal(string(got), `{"a":1,"b":"2","c":null}`)
}

func TestTypesThatDecodeThemselvesGetTheirOwnSchema(t *testing.T) {
	is := is.New(t)
	schema := tool.SchemaFor[struct {
		Raw   json.RawMessage  `json:"raw"`
		Maybe *json.RawMessage `json:"maybe,omitempty" jsonschema:"A filter"`
		At    []time.Time      `json:"at"`
		Host  netip.Addr       `json:"host"`
		Size  json.Number      `json:"size"`
	}]()
	text, err := json.Marshal(schema)
	is.NoErr(err)
	is.True(strings.Contains(string(text), `{"raw":{"description":"Any JSON value"},"maybe":{"description":"A filter"},`+
		`"at":{"type":"array","items":{"type":"string","format":"date-time"}},"host":{"type":"string"},"size":{"type":"number"}}`))
	is.NoErr(schema.Validate([]byte(`{"raw":{"a":1},"maybe":"x","at":["2026-01-02T03:04:05Z"],"host":"::1","size":1.5}`)))
}
