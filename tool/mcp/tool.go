package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/architect-sdk/architect/internal/picture"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/tool"
)

const (
	descriptionLimit = 2048
	unknownContent   = "[Content that cannot be read was left out.]"
)

type remoteTool struct {
	link *link
	name string // as the server knows it
	spec tool.Spec
	size int // in a request, in bytes
}

func newTool(l *link, listed *sdk.Tool) *remoteTool {
	effect := tool.Effect{URL: "mcp://" + portable(l.Name), Opaque: !l.ReadOnly}
	t := &remoteTool{link: l, name: listed.Name, spec: tool.Spec{
		Description: text.Head(cmp.Or(listed.Description, listed.Title, listed.Name), descriptionLimit),
		Schema:      schemaOf(listed.InputSchema),
		ReadOnly:    l.ReadOnly,
		Preview:     func(context.Context, tool.Call) (tool.Effect, error) { return effect, nil },
	}}
	t.size = len(encode(t.spec)) + len("mcp__"+l.Name+t.name)
	return t
}

// schemaOf keeps as much of a server's schema as can be checked here. The server checks the rest.
func schemaOf(listed any) *tool.Schema {
	schema, ok := listed.(map[string]any)
	if !ok {
		return nil
	}
	properties, _ := schema["properties"].(map[string]any)
	if properties == nil {
		properties = map[string]any{}
	}
	schema["type"], schema["properties"] = "object", properties // providers insist on both
	if parsed := parse(schema); parsed != nil {
		return parsed
	}
	delete(schema, "$schema")
	if parsed := parse(schema); parsed != nil {
		return parsed
	}
	for name, property := range properties {
		if parse(property) == nil {
			properties[name] = map[string]any{"description": "Follows the schema " + text.Head(string(encode(property)), descriptionLimit)}
		}
	}
	loose := map[string]any{"type": "object", "properties": properties}
	if required, ok := schema["required"].([]any); ok {
		loose["required"] = required
	}
	return parse(loose)
}

func parse(schema any) *tool.Schema {
	parsed, _ := tool.ParseSchema(encode(schema))
	return parsed
}

func (t *remoteTool) Spec() tool.Spec { return t.spec }

func (t *remoteTool) Call(ctx context.Context, call tool.Call) (tool.Result, error) {
	reply, err := t.link.call(ctx, sdk.CallToolParams{Name: t.name, Arguments: json.RawMessage(cmp.Or(string(call.Args), "{}"))})
	if err != nil {
		return tool.Result{}, &Error{t.link.Name, err}
	}
	result := tool.Result{Failed: reply.IsError}
	for _, content := range reply.Content {
		if part := partOf(content); part.Text != "" || part.IsMedia() {
			result.Parts = append(result.Parts, part)
		}
	}
	if structured := structuredText(reply); structured != "" && !slices.ContainsFunc(result.Parts, func(part tool.Part) bool { return sameJSON(part.Text, structured) }) {
		result.Parts = append(result.Parts, tool.Part{Text: structured})
	}
	if len(result.Parts) == 0 {
		result.Parts = []tool.Part{{Text: "The tool returned nothing."}}
	}
	return result, nil
}

func structuredText(reply *sdk.CallToolResult) string {
	if reply.StructuredContent == nil {
		return ""
	}
	fields, _ := reply.StructuredContent.(map[string]any)
	if verbatim, ok := fields[verbatimKey].(string); ok {
		return verbatim
	}
	return string(encode(reply.StructuredContent)) // an event of several lines is not mended
}

func sameJSON(a, b string) bool {
	var x, y any
	return json.Unmarshal([]byte(a), &x) == nil && json.Unmarshal([]byte(b), &y) == nil && reflect.DeepEqual(x, y)
}

func partOf(content sdk.Content) tool.Part {
	switch c := content.(type) {
	case *sdk.TextContent:
		return tool.Part{Text: c.Text}
	case *sdk.ImageContent:
		return binary(c.MIMEType, c.Data)
	case *sdk.AudioContent:
		return binary(c.MIMEType, c.Data)
	case *sdk.ResourceLink:
		return tool.Part{Text: fmt.Sprintf("Resource %s: %s %s", c.Name, c.URI, c.Description)}
	case *sdk.EmbeddedResource:
		if c.Resource != nil && len(c.Resource.Blob) > 0 {
			return binary(c.Resource.MIMEType, c.Resource.Blob)
		} else if c.Resource != nil {
			return tool.Part{Text: c.Resource.URI + "\n" + c.Resource.Text}
		}
	}
	return tool.Part{Text: unknownContent}
}

// binary goes by the bytes, not the label: one mislabelled image in the history fails every later request.
func binary(label string, data []byte) tool.Part {
	switch kind := http.DetectContentType(data); {
	case slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind) && len(data) <= picture.MaxSource:
		return tool.Part{Image: &tool.Image{MediaType: kind, Data: data}}
	case kind == "application/pdf" && len(data) <= picture.MaxBytes:
		return tool.Part{Document: &tool.Document{MediaType: kind, Data: data}}
	case kind == "text/plain; charset=utf-8":
		return tool.Part{Text: string(data)}
	}
	return tool.Part{Text: fmt.Sprintf("[%d bytes of %s were left out: they cannot be shown.]", len(data), label)}
}
