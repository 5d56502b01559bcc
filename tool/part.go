package tool

import "encoding/json"

// A Part is one piece of a message or a result. Exactly one field is set, apart from Quoted and Lasting.
type Part struct {
	Text      string     `json:"text,omitempty"`
	Image     *Image     `json:"image,omitempty"`
	Document  *Document  `json:"document,omitempty"`
	Call      *Call      `json:"call,omitempty"`
	Result    *Result    `json:"result,omitempty"`
	Reasoning *Reasoning `json:"reasoning,omitempty"`

	// Quoted marks text in a user's message that the user did not write, such as an attached file or a saved prompt.
	// The model sees no difference, but package memory takes no notes from it.
	Quoted bool `json:"quoted,omitempty"`
	// Lasting marks text in a result that stays when old results are left out, such as the user's answer or instructions.
	Lasting bool `json:"lasting,omitempty"`
}

// An Image is an encoded picture.
type Image struct {
	MediaType string `json:"media_type"` // such as "image/png"
	Data      []byte `json:"data"`
}

// A Document is a file that the model reads as it is, with its layout and pictures. Providers take PDFs.
type Document struct {
	Name      string `json:"name,omitempty"` // such as "spec.pdf"
	MediaType string `json:"media_type"`     // such as "application/pdf"
	Data      []byte `json:"data"`
}

// IsMedia reports whether the part is an image or a document.
func (p Part) IsMedia() bool { return p.Image != nil || p.Document != nil }

// Reasoning is a model's thinking. It goes back unchanged to the provider that made it, and to no other.
type Reasoning struct {
	Provider string `json:"provider"`
	Text     string `json:"text,omitempty"`
	// Opaque is whatever the provider needs to take the reasoning back: a signature, an id, encrypted content.
	Opaque json.RawMessage `json:"opaque,omitempty"`
}
