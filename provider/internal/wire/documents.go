package wire

import (
	"cmp"
	"encoding/base64"
	"errors"
	"slices"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// DocumentURL returns the document as a data URL.
func DocumentURL(document *tool.Document) string {
	return "data:" + DocumentType(document) + ";base64," + base64.StdEncoding.EncodeToString(document.Data)
}

// DocumentType returns the document's media type, which APIs require.
func DocumentType(document *tool.Document) string {
	return cmp.Or(document.MediaType, "application/pdf")
}

// DocumentName returns the document's name, which some APIs require.
func DocumentName(document *tool.Document) string { return cmp.Or(document.Name, "document.pdf") }

// WithoutDocuments puts a note in the place of each document, for an API that takes none.
// One in the user's current request is an error, because an answer that ignored it would be a false one.
func WithoutDocuments(messages []provider.Message) ([]provider.Message, error) {
	kept, current, copied := messages, true, false
	for i, message := range slices.Backward(messages) {
		if slices.ContainsFunc(message.Parts, holdsDocument) {
			if current && message.Role == provider.User {
				return nil, errors.New("this API takes no PDF: give the document's text, or use another provider")
			}
			if !copied {
				kept, copied = slices.Clone(messages), true
			}
			kept[i].Parts = noteDocuments(message.Parts)
		}
		current = current && !message.IsRequest()
	}
	return kept, nil
}

func holdsDocument(part tool.Part) bool {
	return part.Document != nil || part.Result != nil && slices.ContainsFunc(part.Result.Parts, holdsDocument)
}

func noteDocuments(parts []tool.Part) []tool.Part {
	parts = slices.Clone(parts)
	for i, part := range parts {
		if part.Document != nil {
			parts[i] = tool.Part{Text: "(" + DocumentName(part.Document) + " is left out, as this model cannot read a PDF.)"}
		} else if part.Result != nil {
			result := *part.Result
			result.Parts = noteDocuments(result.Parts)
			parts[i].Result = &result
		}
	}
	return parts
}
