package gateway

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// A request has the fields that the gateway acts on. The model's settings and the tools are the agent's own affair.
type request struct {
	Messages      []turn `json:"messages"`
	Stream        bool   `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	Choices        int             `json:"n"`
	ToolChoice     json.RawMessage `json:"tool_choice"`
	ResponseFormat responseFormat  `json:"response_format"`
}

type turn struct {
	Role    string  `json:"role"`
	Content content `json:"content"`
}

type content []part

type part struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Refusal  string `json:"refusal"`
	ImageURL struct {
		URL string `json:"url"`
	} `json:"image_url"`
}

// UnmarshalJSON takes a string or a list of parts.
func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]part)(c))
	}
	*c = content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

type responseFormat struct {
	Type       string `json:"type"`
	JSONSchema struct {
		Schema json.RawMessage `json:"schema"`
	} `json:"json_schema"`
}

// A job is a request that is fit to run.
type job struct {
	session             *agent.Session
	checks              []agent.Middleware
	stream, streamUsage bool
}

func (j *job) answer() string {
	if structured := eval.JSON(j.session); structured != nil {
		return string(structured)
	}
	return j.session.Answer()
}

func parse(body []byte) (*job, error) {
	var in request
	err := json.Unmarshal(bytes.TrimPrefix(body, []byte("\uFEFF")), &in) // a body sent from a file may start with a BOM
	switch mismatch, wrongType := errors.AsType[*json.UnmarshalTypeError](err); {
	case wrongType:
		return nil, fmt.Errorf("%s cannot be a JSON %s", strings.TrimSuffix("request."+mismatch.Field, "."), text.Head(mismatch.Value, 40))
	case err != nil:
		return nil, fmt.Errorf("the body is not valid JSON: %w", err)
	case in.Choices > 1:
		return nil, errors.New("n must be 1: an agent gives one answer")
	case !slices.Contains([]string{"", "null", `"auto"`, `"none"`}, string(in.ToolChoice)):
		return nil, errors.New("tool_choice must be auto or none: the agent uses its own tools, and never calls the client's")
	}
	j := &job{stream: in.Stream, streamUsage: in.StreamOptions.IncludeUsage}
	if j.checks, err = in.ResponseFormat.checks(); err != nil {
		return nil, fmt.Errorf("response_format: %w", err)
	}
	j.session, err = sessionOf(in.Messages)
	return j, err
}

func (f responseFormat) checks() ([]agent.Middleware, error) {
	source := f.JSONSchema.Schema
	switch f.Type {
	case "", "text":
		return nil, nil
	case "json_object":
		source = []byte(`{"type":"object"}`)
	case "json_schema":
	default:
		return nil, errors.New("the type must be text, json_object or json_schema")
	}
	schema, err := tool.ParseSchema(source)
	return []agent.Middleware{eval.Schema(schema)}, err
}

func sessionOf(turns []turn) (*agent.Session, error) {
	s, asked := agent.NewSession(), false
	for i, t := range turns {
		message, err := t.message()
		if err == nil && len(message.Parts) > 0 { // providers refuse an empty message
			err = s.Append(message)
		}
		if err != nil {
			return nil, fmt.Errorf("messages[%d]: %w", i, err)
		}
		if message.Origin != "system" {
			asked = message.IsRequest() && len(message.Parts) > 0
		}
	}
	if !asked {
		return nil, errors.New("messages must end with one from the user that is not empty")
	}
	return s, nil
}

// message converts a turn. What is neither the user's nor the model's becomes a note, so the agent's own prompt stays first.
func (t turn) message() (provider.Message, error) {
	m, heading := provider.Message{Role: provider.User}, ""
	switch t.Role {
	case "user":
	case "assistant":
		m.Role = provider.Assistant
	case "system", "developer":
		m.Origin, heading = "system", "Instructions from the application, for this whole conversation:\n"
	case "tool", "function":
		m.Origin, heading = "client", "The result of one of the application's own tools:\n"
	default:
		return m, errors.New("the role must be system, developer, user, assistant or tool")
	}
	for _, p := range t.Content {
		switch {
		case p.Type == "text", p.Type == "refusal":
			if words := p.Text + p.Refusal; strings.TrimSpace(words) != "" {
				m.Parts, heading = append(m.Parts, tool.Part{Text: heading + words}), ""
			}
		case p.Type == "image_url" && m.Role == provider.User:
			image, err := decodeImage(p.ImageURL.URL)
			if err != nil {
				return m, err
			}
			m.Parts = append(m.Parts, tool.Part{Image: image})
		default:
			return m, errors.New("a part must be text, or an image_url from the user")
		}
	}
	return m, nil
}

func decodeImage(url string) (*tool.Image, error) {
	head, encoded, _ := strings.Cut(url, ",")
	if head = strings.ToLower(head); !strings.HasPrefix(head, "data:") || !strings.HasSuffix(head, ";base64") {
		return nil, errors.New("send an image as a base64 data: URL, as the server fetches nothing")
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=\r\n"))
	mediaType := http.DetectContentType(data)
	if err != nil || !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType) {
		return nil, errors.New("the image is not a PNG, JPEG, GIF or WebP in base64")
	}
	return &tool.Image{MediaType: mediaType, Data: data}, nil
}
