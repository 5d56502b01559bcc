package tool_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/tool"
)

type order struct {
	Item  string   `json:"item" jsonschema:"What to order."`
	Size  string   `json:"size,omitempty" validate:"omitempty,oneof=small large"`
	Count *int     `json:"count,omitempty" validate:"omitnil,min=1"`
	Tags  []string `json:"tags,omitempty"`
	Email string   `json:"email,omitempty" validate:"omitempty,email"`
	Rush  bool     `json:"rush,omitempty"`
	Price float64  `json:"price,omitempty"`
	Lines []struct {
		N int `json:"n"`
	} `json:"lines,omitempty"`
}

func TestSchemaForSuitsEveryProvider(t *testing.T) {
	is := is.New(t)
	schema, err := json.Marshal(tool.SchemaFor[order]())
	is.NoErr(err)
	is.True(!strings.Contains(string(schema), "null"))
	for _, want := range []string{`"required":["item"]`, `"minimum":1`, `"enum":["small","large"]`, `"description":"What to order."`} {
		is.True(strings.Contains(string(schema), want))
	}
}

func TestValidateNamesTheFault(t *testing.T) {
	schema := tool.SchemaFor[order]()
	for args, want := range map[string]string{
		`{"item":"tea"}`: "",
		` { "item" : "t\"e,a}" , "count" : 2, "tags":["a"], "rush":true, "price":-1.5e2, "lines":[{"n":1}] } `: "",
		`{}`:                          "item",
		`{"item":1}`:                  "item",
		`{"item":null}`:               "item",
		`{"ITEM":"tea"}`:              "ITEM",
		`{"item":"tea","colour":1}`:   "colour",
		`{"item":"tea","size":"xl"}`:  "size",
		`{"item":"tea","count":0}`:    "minimum",
		`{"item":"tea","count":1.5}`:  "count",
		`{"item":"tea","rush":"yes"}`: "rush",
		`{"item":"tea","lines":[{}]}`: "n",
		`{"item":"tea","email":"x"}`:  "email breaks the rule email",
		`{"item":`:                    "JSON",
	} {
		t.Run(args, func(t *testing.T) {
			is := is.New(t)
			err := schema.Validate([]byte(args))
			is.Equal(err == nil, want == "")
			is.True(err == nil || strings.Contains(err.Error(), want))
		})
	}
}

func TestParseSchema(t *testing.T) {
	is := is.New(t)
	schema, err := tool.ParseSchema([]byte(`{"$schema":"http://json-schema.org/draft-07/schema#","type":"array","minItems":1}`))
	is.NoErr(err)
	is.NoErr(schema.Validate([]byte(`[1]`)))
	is.True(schema.Validate([]byte(`[]`)) != nil)
	for _, bad := range []string{`{"type":`, `{"pattern":"("}`, `{"$ref":"https://example.com/other.json"}`, `{"$schema":"http://json-schema.org/draft-04/schema#"}`} {
		_, err := tool.ParseSchema([]byte(bad))
		is.True(err != nil)
	}
}

func TestValidateRefusesWhatProvidersWould(t *testing.T) {
	is := is.New(t)
	named := func(name string) tool.Tool {
		return tool.Func(name, "", func(context.Context, struct{}) (string, error) { return "", nil })
	}
	is.NoErr(tool.Validate(named("a"), named("b-2")))
	for _, tools := range [][]tool.Tool{
		{named("a"), named("a")}, {named("has space")}, {named("")}, {named(strings.Repeat("a", 65))},
		{tool.Func("scalar", "", func(context.Context, string) (string, error) { return "", nil })},
		{tool.Func("typo", "", func(context.Context, struct {
			N int `validate:"mni=1"`
		}) (string, error) {
			return "", nil
		})},
		{tool.Func("other", "", func(context.Context, order) (string, error) { return "", nil },
			tool.WithPreview(func(context.Context, struct{}) (tool.Effect, error) { return tool.Effect{}, nil }))},
		{nil},
		{tool.Func("channel", "", func(context.Context, struct{ C chan int }) (string, error) { return "", nil })},
	} {
		is.True(tool.Validate(tools...) != nil)
	}
}

func TestEffect(t *testing.T) {
	is := is.New(t)
	is.True(tool.Effect{Reads: []string{"a"}, Command: &tool.Command{Class: tool.Safe}}.ReadOnly())
	is.True(!tool.Effect{Command: &tool.Command{}}.ReadOnly()) // a command with no class is dangerous
	effect := tool.Effect{Reads: []string{"b", "a"}, Changes: []tool.Change{{Path: "b"}}, Command: &tool.Command{Writes: []string{"c"}}}
	is.Equal(effect.Files(), []string{"a", "b", "c"})
}

func ExampleFunc() {
	type query struct {
		ID int `json:"id" jsonschema:"The ticket's number." validate:"min=1"`
	}
	type ticket struct {
		Title string `json:"title"`
	}
	lookUp := tool.Func("ticket", "Look up a ticket.", func(_ context.Context, q query) (ticket, error) {
		return ticket{Title: fmt.Sprint("Bug ", q.ID)}, nil
	}, tool.ReadOnly())

	result, _ := lookUp.Call(context.Background(), tool.Call{Args: []byte(`{"id": 4711}`)})
	fmt.Println(result.Text())
	fmt.Println(lookUp.Spec().Schema.Validate([]byte(`{"id": 0}`)) != nil)
	// Output:
	// {"title":"Bug 4711"}
	// true
}
