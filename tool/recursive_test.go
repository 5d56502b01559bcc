package tool_test

import (
	"encoding/json"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/tool"
)

type named struct {
	Name string `json:"name" validate:"required"`
}

type node struct {
	named
	Children []node `json:"children,omitempty"`
	Next     *node  `json:"next" jsonschema:"The one after it"`
	Notes    *notes `json:"notes,omitempty"`
	Blob     []byte `json:"blob,omitempty"`
}

type notes struct {
	About map[string]node `json:"about"`
}

type folders map[string]folders

func acceptsItsOwn[T any](t *testing.T, value T) {
	t.Helper()
	data, err := json.Marshal(value)
	is.New(t).NoErr(err)
	is.New(t).NoErr(tool.SchemaFor[T]().Validate(data))
}

func TestASchemaAcceptsItsTypesOwnJSON(t *testing.T) {
	leaf := node{named: named{"leaf"}, Blob: []byte{0, 255}}
	tree := node{named: named{"root"}, Children: []node{leaf}, Next: &leaf, Notes: &notes{map[string]node{"a": leaf}}}
	acceptsItsOwn(t, tree)
	acceptsItsOwn(t, []node{tree})
	acceptsItsOwn(t, struct{ Top node }{tree})
	acceptsItsOwn(t, folders{"a": {"b": nil}})
	acceptsItsOwn(t, struct{ Data []byte }{[]byte("text")})
	acceptsItsOwn(t, struct{ Sum [2]byte }{[2]byte{1, 2}})
	acceptsItsOwn(t, struct{ Pages [][]byte }{[][]byte{{1}}})
}

func TestARecursiveSchemaChecksEveryLevel(t *testing.T) {
	is, schema := is.New(t), tool.SchemaFor[node]()
	is.True(schema.Validate([]byte(`{"name":"a","next":{"name":"b","next":{"name":7,"next":null}}}`)) != nil)
	is.True(schema.Validate([]byte(`{"name":"a","next":{"name":"","next":null}}`)) != nil) // a validate tag
	is.True(schema.Validate([]byte(`{"name":"a","next":null,"children":[{"name":"b","next":null,"other":1}]}`)) != nil)
	is.True(schema.Validate([]byte(`{"name":"a","next":null,"blob":[1,2]}`)) != nil)
}
