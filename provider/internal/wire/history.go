package wire

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// History returns messages in a form that strict APIs accept, and leaves the originals alone. Neighbours differ in role,
// no text or result is blank, results are in the order of their calls, tool names are portable, and reasoning is
// the maker's own. If fitID is not nil, it rewrites call ids.
func History(messages []provider.Message, maker string, fitID func(string) string) []provider.Message {
	h := history{maker: maker, fitID: fitID, calls: map[string]placedCall{}}
	merged := make([]provider.Message, 0, len(messages))
	for _, message := range messages {
		if !slices.ContainsFunc(message.Parts, substantial) {
			continue
		}
		if len(merged) == 0 || merged[len(merged)-1].Role != message.Role {
			merged = append(merged, provider.Message{Role: message.Role, Parts: make([]tool.Part, 0, len(message.Parts))})
		}
		last := &merged[len(merged)-1]
		last.CachePoint = last.CachePoint || message.CachePoint
		for _, part := range message.Parts {
			if part, keep := h.fit(message.Role, part); keep {
				last.Parts = append(last.Parts, part)
			}
		}
	}
	for _, message := range merged {
		if message.Role == provider.Tool {
			slices.SortStableFunc(message.Parts, func(a, b tool.Part) int {
				return cmp.Compare(h.calls[a.Result.CallID].place, h.calls[b.Result.CallID].place)
			})
		}
	}
	return merged
}

type history struct {
	maker string
	fitID func(string) string
	calls map[string]placedCall
}

type placedCall struct {
	place int
	name  string
}

func (h history) id(id string) string {
	if h.fitID == nil {
		return id
	}
	return h.fitID(id)
}

func (h history) fit(role provider.Role, part tool.Part) (fitted tool.Part, keep bool) {
	switch {
	case role == provider.Tool && part.Result != nil:
		result := *part.Result
		result.CallID = h.id(result.CallID)
		result.Name = h.calls[result.CallID].name
		if strings.TrimSpace(result.Text()) == "" {
			note := "(no output)"
			if len(Images(result.Parts)) > 0 {
				note = "(see the image)"
			} else if slices.ContainsFunc(result.Parts, tool.Part.IsMedia) {
				note = "(see the document)"
			}
			result.Parts = append([]tool.Part{{Text: note}}, slices.DeleteFunc(slices.Clone(result.Parts), func(p tool.Part) bool { return !p.IsMedia() })...)
		}
		return tool.Part{Result: &result}, true
	case role == provider.Tool:
		return part, false
	case part.Call != nil:
		call := tool.Call{ID: h.id(part.Call.ID), Name: PortableName(part.Call.Name), Args: part.Call.Args}
		if len(call.Args) == 0 {
			call.Args = json.RawMessage("{}")
		}
		h.calls[call.ID] = placedCall{place: len(h.calls), name: call.Name}
		return tool.Part{Call: &call}, true
	case part.Reasoning != nil:
		return part, part.Reasoning.Provider == h.maker
	}
	return part, part.Result == nil && substantial(part)
}

const maxNameBytes = 64

func portable(r rune) rune {
	if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
		return r
	}
	return '_'
}

// PortableName mends a name that a model invented, which would otherwise fail every later request.
func PortableName(name string) string {
	name = strings.Map(portable, name)
	if name == "" || name[0] <= '9' { // a digit or a hyphen
		name = "_" + name
	}
	return name[:min(len(name), maxNameBytes)]
}

// PortableID returns a call id that OpenAI and Anthropic accept: the id itself, if they do.
func PortableID(id string) string {
	const longest = 40
	if len(id) <= longest && strings.Map(portable, id) == id {
		return id
	}
	return "call_" + Digest(id)
}

// Text joins the text parts, with an empty line between each two.
func Text(parts []tool.Part) string {
	if len(parts) == 1 {
		return parts[0].Text
	}
	var texts []string
	for _, part := range parts {
		if part.Text != "" {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}

// Images returns the images among the parts.
func Images(parts []tool.Part) (images []*tool.Image) {
	for _, part := range parts {
		if part.Image != nil {
			images = append(images, part.Image)
		}
	}
	return images
}

// DataURL returns the image as a data URL.
func DataURL(image *tool.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// LiftMedia shows the images and documents of each round of results in the user message after it, for APIs whose results are text.
// It takes what [History] returned.
func LiftMedia(messages []provider.Message) []provider.Message {
	lifted := make([]provider.Message, 0, len(messages))
	for _, message := range messages {
		if last := len(lifted) - 1; last >= 0 && message.Role == provider.User && lifted[last].Role == provider.User {
			lifted[last].Parts = append(lifted[last].Parts, message.Parts...)
			continue
		}
		lifted = append(lifted, message)
		var shown []tool.Part
		for _, part := range message.Parts {
			if part.Result == nil {
				continue
			}
			for _, inner := range part.Result.Parts {
				kind := "Image"
				if inner.Document != nil {
					kind = "Document"
				}
				if inner.IsMedia() {
					shown = append(shown, tool.Part{Text: kind + " from the " + part.Result.Name + " call " + part.Result.CallID + ":"}, inner)
				}
			}
		}
		if shown != nil {
			lifted = append(lifted, provider.Message{Role: provider.User, Parts: shown})
		}
	}
	return lifted
}
