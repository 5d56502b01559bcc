package provider

import (
	"strings"

	"github.com/architect-sdk/architect/tool"
)

// Role says who a message is from.
type Role string

// The roles.
const (
	User      Role = "user"      // text and images
	Assistant Role = "assistant" // reasoning, text and calls
	Tool      Role = "tool"      // results
)

// A Message is one entry of a conversation, in a form that every provider can send.
// Several messages in a row may have the same role.
type Message struct {
	Role  Role        `json:"role"`
	Parts []tool.Part `json:"parts"`
	// Origin names the part of the agent that wrote a User message, such as "gate" or "summary".
	// It is empty for the user's own words.
	Origin string `json:"origin,omitempty"`
	// Steering marks the user's words when they came during a run, and so add to its request.
	Steering bool `json:"steering,omitempty"`
	// Partial marks a reply that a token or step limit ended. It is not an answer, and its calls never run.
	Partial bool `json:"partial,omitempty"`
	// CachePoint says that a later request may be the same up to the end of this message, and differ after it.
	// A provider that caches only what is marked puts a mark here. It is not stored.
	CachePoint bool `json:"-"`
}

// UserText returns a message from the user.
func UserText(text string) Message {
	return Message{Role: User, Parts: []tool.Part{{Text: text}}}
}

// IsRequest reports whether the message is a new request from the user.
func (m Message) IsRequest() bool {
	return m.Role == User && m.Origin == "" && !m.Steering
}

// Text returns the message's text parts, joined.
func (m Message) Text() string {
	if len(m.Parts) == 1 {
		return m.Parts[0].Text
	}
	var text strings.Builder
	for _, part := range m.Parts {
		text.WriteString(part.Text)
	}
	return text.String()
}

// Calls returns the tool calls that the message asks for.
func (m Message) Calls() []tool.Call {
	var calls []tool.Call
	for _, part := range m.Parts {
		if part.Call != nil {
			calls = append(calls, *part.Call)
		}
	}
	return calls
}
