package gemini

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
	"github.com/architect-sdk/architect/tool"
)

type body struct {
	Config     config          `json:"generationConfig,omitzero"`
	Tools      []toolbox       `json:"tools,omitempty"`
	ToolConfig json.RawMessage `json:"toolConfig,omitempty"`
	System     *content        `json:"systemInstruction,omitempty"`
	Contents   []content       `json:"contents"`
}

type config struct {
	MaxTokens   int      `json:"maxOutputTokens,omitempty"`
	Temperature *float64 `json:"temperature,omitempty"`
	Thinking    thinking `json:"thinkingConfig,omitzero"`
}

type thinking struct {
	Include bool   `json:"includeThoughts,omitempty"`
	Level   string `json:"thinkingLevel,omitempty"`
	Budget  *int   `json:"thinkingBudget,omitempty"`
}

type toolbox struct {
	Declarations []declaration `json:"functionDeclarations"`
}

type declaration struct {
	Name        string      `json:"name"`
	Description string      `json:"description,omitempty"`
	Schema      wire.Schema `json:"parametersJsonSchema"` // "parameters" takes only a subset of JSON Schema
}

type content struct {
	Role  string `json:"role"`
	Parts []part `json:"parts"`
}

type part struct {
	Text      string    `json:"text,omitempty"`
	Thought   bool      `json:"thought,omitempty"`
	Blob      *blob     `json:"inlineData,omitempty"`
	Call      *call     `json:"functionCall,omitempty"`
	Response  *response `json:"functionResponse,omitempty"`
	Signature string    `json:"thoughtSignature,omitempty"`
}

type blob struct {
	MediaType string `json:"mimeType"`
	Data      []byte `json:"data"`
}

type call struct {
	ID   string          `json:"id,omitempty"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args,omitempty"`
}

type response struct {
	ID      string `json:"id,omitempty"`
	Name    string `json:"name"`
	Outcome struct {
		Result string `json:"result,omitempty"`
		Error  string `json:"error,omitempty"`
	} `json:"response"`
}

// unsigned is what Gemini 3 takes in place of a signature, for calls that another model made.
const unsigned = "skip_thought_signature_validator"

func (p *Provider) body(request *provider.Request) *body {
	model := p.client.Model.Name
	beforeThree := strings.HasPrefix(model, "gemini-1") || strings.HasPrefix(model, "gemini-2")
	b := &body{Config: config{request.MaxTokens, request.Temperature, think(p.client.Effort, beforeThree)}}
	if len(request.Tools) > 0 {
		b.Tools = make([]toolbox, 1)
		for _, spec := range request.Tools {
			b.Tools[0].Declarations = append(b.Tools[0].Declarations, declaration{spec.Name, spec.Description, wire.Schema{Of: spec.Schema}})
		}
		if request.ToolsOff {
			b.ToolConfig = json.RawMessage(`{"functionCallingConfig":{"mode":"NONE"}}`)
		}
	}
	if strings.TrimSpace(request.System) != "" {
		b.System = &content{Role: "user", Parts: []part{{Text: request.System}}}
	}
	for _, message := range wire.LiftImages(wire.History(request.Messages, p.client.Maker, nil)) {
		turn := content{Role: "user", Parts: parts(message.Parts)}
		if message.Role == provider.Assistant {
			turn.Role = "model"
			if !beforeThree {
				signFirstCall(turn.Parts)
			}
		}
		b.Contents = append(b.Contents, turn)
	}
	return b
}

func think(effort string, inTokens bool) thinking {
	switch {
	case effort == "":
		return thinking{}
	case effort == "none" && inTokens:
		return thinking{Budget: new(0)}
	case inTokens:
		return thinking{Include: true, Budget: new(cmp.Or(map[string]int{"minimal": 512, "low": 2048, "medium": 8192}[effort], 24576))}
	}
	return thinking{Include: true, Level: strings.ToUpper(effort)}
}

// parts converts a message. A signature is kept as reasoning just before the part that it belongs to.
func parts(message []tool.Part) []part {
	converted := make([]part, 0, len(message))
	signature := ""
	for _, p := range message {
		next := part{Text: p.Text, Signature: signature}
		switch {
		case p.Reasoning != nil:
			_ = json.Unmarshal(p.Reasoning.Opaque, &signature) // a thought's summary has none, and need not go back
			continue
		case p.Image != nil:
			next.Blob = &blob{p.Image.MediaType, p.Image.Data}
		case p.Call != nil:
			next.Call = &call{p.Call.ID, p.Call.Name, p.Call.Args}
		case p.Result != nil:
			next.Response = &response{ID: p.Result.CallID, Name: p.Result.Name}
			if p.Result.Failed {
				next.Response.Outcome.Error = p.Result.Text()
			} else {
				next.Response.Outcome.Result = p.Result.Text()
			}
		}
		converted, signature = append(converted, next), ""
	}
	// A stream signs a text in an empty part after it.
	if last := len(converted) - 1; last >= 0 && converted[last].Signature == "" {
		converted[last].Signature = signature
	}
	return converted
}

func signFirstCall(parts []part) {
	for i := range parts {
		if parts[i].Call != nil {
			parts[i].Signature = cmp.Or(parts[i].Signature, unsigned)
			return
		}
	}
}
