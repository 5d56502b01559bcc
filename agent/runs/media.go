package runs

import (
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/tool"
)

// attachment reads a file that a client has sent in base64. It goes by the bytes and not by the label, as one
// mislabelled image in the history fails every later request.
func attachment(name, encoded string) (tool.Part, error) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return tool.Part{}, invalid("an attached file is not valid base64")
	}
	switch kind := http.DetectContentType(data); kind {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return tool.Part{Image: &tool.Image{MediaType: kind, Data: data}}, nil
	case "application/pdf":
		return tool.Part{Document: &tool.Document{Name: name, MediaType: kind, Data: data}}, nil
	}
	content, err := textfile.Decode(data)
	if err != nil || strings.ContainsRune(content, 0) {
		return tool.Part{}, invalid("an attached file must be text, a PDF, or a PNG, JPEG, GIF or WebP image")
	}
	return tool.Part{Text: "\n\nThe attached file " + name + ":\n" + content, Quoted: true}, nil
}

// attachmentAt reads a data: URL. The server fetches no other, as a client could aim it at any address.
func attachmentAt(name, url string) (tool.Part, error) {
	label, encoded, found := strings.Cut(url, ";base64,")
	if !found || !strings.HasPrefix(label, "data:") {
		return tool.Part{}, invalid("send an attached file as a data: URL in base64")
	}
	return attachment(name, encoded)
}

// encodedMedia returns the type and the base64 of an image or a document.
func encodedMedia(part tool.Part) (mediaType, encoded string) {
	if part.Image != nil {
		return part.Image.MediaType, base64.StdEncoding.EncodeToString(part.Image.Data)
	}
	return part.Document.MediaType, base64.StdEncoding.EncodeToString(part.Document.Data)
}
