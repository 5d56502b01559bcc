package gemini

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/architect-sdk/architect/internal/models"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
	"github.com/architect-sdk/architect/tool"
)

type body struct {
	Config       config      `json:"generationConfig,omitzero"`
	Tools        []toolbox   `json:"tools,omitempty"`
	ToolConfig   *toolConfig `json:"toolConfig,omitempty"`
	Continuation string      `json:"continuationToken,omitempty"`
	System       *content    `json:"systemInstruction,omitempty"`
	Contents     []content   `json:"contents"`
}

type config struct {
	MaxTokens   int             `json:"maxOutputTokens,omitempty"`
	Temperature *float64        `json:"temperature,omitempty"`
	Thinking    thinking        `json:"thinkingConfig,omitzero"`
	MediaType   string          `json:"responseMimeType,omitempty"`
	Schema      json.RawMessage `json:"responseJsonSchema,omitempty"`
}

type toolConfig struct {
	Calling calling `json:"functionCallingConfig"`
}

type calling struct {
	Mode    string   `json:"mode"`
	Allowed []string `json:"allowedFunctionNames,omitempty"`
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

func (p *Provider) body(request *provider.Request, lessons wire.Lessons) *body {
	rules := p.client.Rules
	b := &body{Config: config{MaxTokens: request.MaxTokens}}
	if !lessons.Has(wire.NoTemperature) {
		b.Config.Temperature = request.Temperature
	}
	if !lessons.Has(wire.NoEffort) {
		b.Config.Thinking = think(p.client.Effort, rules)
	}
	if answer := wire.AnswerOf(request, lessons, rules.SchemaBesideTools); answer != nil {
		b.Config.MediaType, b.Config.Schema = "application/json", answer.Schema
	}
	if len(request.Tools) > 0 {
		b.Tools = make([]toolbox, 1)
		for _, spec := range request.Tools {
			b.Tools[0].Declarations = append(b.Tools[0].Declarations, declaration{spec.Name, spec.Description, wire.Schema{Of: spec.Schema}})
		}
		switch {
		case request.ToolsOff:
			b.ToolConfig = &toolConfig{calling{Mode: "NONE"}}
		case request.ToolChoice == provider.AnyTool:
			b.ToolConfig = &toolConfig{calling{Mode: "ANY"}}
		case request.ToolChoice != "":
			b.ToolConfig = &toolConfig{calling{"ANY", []string{request.ToolChoice}}}
		}
	}
	if strings.TrimSpace(request.System) != "" {
		b.System = &content{Role: "user", Parts: []part{{Text: request.System}}}
	}
	for _, message := range wire.LiftMedia(wire.History(request.Messages, p.client.Maker, nil)) {
		turn := content{Role: "user", Parts: parts(message.Parts)}
		if message.Role == provider.Assistant {
			turn.Role = "model"
			if rules.SignsCalls || rules.Thinking == models.Unknown {
				signFirstCall(turn.Parts)
			}
		}
		b.Contents = append(b.Contents, turn)
	}
	return b
}

func think(effort string, rules models.Rules) thinking {
	inTokens := rules.Thinking == models.ByBudget
	switch {
	case effort == "", rules.Thinking == models.Never:
		return thinking{}
	case effort == "none" && inTokens:
		return thinking{Budget: new(0)}
	case inTokens:
		return thinking{Include: true, Budget: new(cmp.Or(map[string]int{"minimal": 512, "low": 2048, "medium": 8192}[effort], 24576))}
	}
	return thinking{Include: true, Level: strings.ToUpper(wire.EffortWithin(effort, "minimal", cmp.Or(rules.HighestEffort, "high")))}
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
		case p.Document != nil:
			next.Blob = &blob{wire.DocumentType(p.Document), p.Document.Data}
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
