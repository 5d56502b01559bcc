package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/tool/interact"
)

const (
	mostFields = 30
	tries      = 3
)

var errDeclined = errors.New("the user declined")

// A field is one value that a server asks for, as a JSON Schema.
type field struct {
	Type, Title, Description string
	Default                  any
	Enum                     []any
	OneOf, AnyOf             []struct{ Const any }
	Items                    *field
}

// fillIn asks whether the user wants to answer at all, and then for each field.
func (l *link) fillIn(ctx context.Context, params *sdk.ElicitParams) (map[string]any, error) {
	var form struct {
		Properties map[string]json.RawMessage
		Required   []string
	}
	if err := json.Unmarshal(encode(params.RequestedSchema), &form); err != nil || len(form.Properties) > mostFields {
		return nil, errDeclined
	}
	opening := fmt.Sprintf("The MCP server %s asks: %s", l.Name, text.Head(params.Message, descriptionLimit))
	if params.URL != "" {
		opening += "\nTo go on, open " + params.URL
	}
	answer, err := l.Ask(ctx, interact.Question{Text: opening, Options: []string{"Continue", "Decline"}})
	if err != nil {
		return nil, err
	}
	if !slices.Contains([]string{"continue", "yes", "y"}, strings.ToLower(strings.TrimSpace(answer))) {
		return nil, errDeclined
	}
	if params.URL != "" {
		return nil, nil
	}
	content := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(form.Properties)) {
		value, err := l.askFor(ctx, name, form.Properties[name], slices.Contains(form.Required, name))
		if err != nil {
			return nil, err
		}
		if value != nil {
			content[name] = value
		}
	}
	return content, nil
}

// askFor returns nil for an optional field that the user left empty.
func (l *link) askFor(ctx context.Context, name string, schema json.RawMessage, required bool) (any, error) {
	var f field
	if err := json.Unmarshal(schema, &f); err != nil {
		return nil, err
	}
	label := strings.TrimSuffix(l.Name+": "+cmp.Or(f.Title, name)+". "+text.Head(f.Description, descriptionLimit), " ")
	if f.Items != nil {
		label += " Separate several with commas."
	}
	if f.Default != nil {
		label += fmt.Sprintf(" (empty for %v)", f.Default)
	} else if !required {
		label += " (optional)"
	}
	check := parse(map[string]any{"type": "object", "properties": map[string]any{name: schema}})
	question := interact.Question{Text: label, Options: f.options()}
	for range tries {
		answer, err := l.Ask(ctx, question)
		if answer = strings.TrimSpace(answer); err != nil {
			return nil, err
		}
		switch {
		case answer == "" && f.Default == nil && required:
			return nil, errDeclined
		case answer == "":
			return f.Default, nil
		}
		value, err := f.convert(answer)
		if err == nil && check != nil {
			_, err = check.Accept(encode(map[string]any{name: value}))
		}
		if err == nil {
			return value, nil
		}
		question.Text = fmt.Sprintf("That does not fit: %v\n%s", err, label)
	}
	return nil, errors.New("no answer fitted")
}

func (f field) options() (options []string) {
	switch {
	case f.Type == "boolean":
		return []string{"yes", "no"}
	case f.Items != nil:
		return f.Items.options()
	}
	for _, value := range f.Enum {
		options = append(options, fmt.Sprint(value))
	}
	for _, choice := range append(f.OneOf, f.AnyOf...) {
		options = append(options, fmt.Sprint(choice.Const))
	}
	return options
}

func (f field) convert(answer string) (any, error) {
	switch f.Type {
	case "boolean":
		yes := slices.Contains([]string{"yes", "y", "true"}, strings.ToLower(answer))
		if !yes && !slices.Contains([]string{"no", "n", "false"}, strings.ToLower(answer)) {
			return nil, errors.New("answer yes or no")
		}
		return yes, nil
	case "integer", "number":
		if whole, err := strconv.ParseInt(answer, 10, 64); err == nil {
			return whole, nil
		}
		var number float64
		if json.Unmarshal([]byte(answer), &number) != nil {
			return nil, errors.New("answer with a number")
		}
		return number, nil
	case "array":
		var items []any
		for item := range strings.SplitSeq(answer, ",") {
			items = append(items, strings.TrimSpace(item))
		}
		return items, nil
	}
	return answer, nil
}
