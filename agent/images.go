package agent

import (
	"errors"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

const imageLeftOut = "(An image or a document is left out here, as the model's API refused it.)"

var mediaWords = []string{
	"image", "vision", "multimodal", "pdf", "document.", "the document", "file_data", "input_file", "file type", "uploaded file",
	"'file'", "`file`", "content[].type", "content type",
}

// refusedImage reports whether a request was rejected for an image or a document, as a model without vision or a damaged file causes.
func refusedImage(err error) bool {
	failure, ok := errors.AsType[*provider.Error](err)
	if !ok || failure.Fault != provider.ErrRequest {
		return false
	}
	message := strings.ToLower(failure.Message)
	return slices.ContainsFunc(mediaWords, func(word string) bool { return strings.Contains(message, word) })
}

// withoutImages replaces images and documents by a note, so that one which a tool read cannot fail every later request.
// Those of the user's current request stay: an answer that ignored them would be a false one.
func withoutImages(messages []provider.Message) (kept []provider.Message, changed bool) {
	var strip func([]tool.Part) []tool.Part
	strip = func(parts []tool.Part) []tool.Part {
		parts = slices.Clone(parts)
		for i, part := range parts {
			if part.IsMedia() {
				parts[i], changed = tool.Part{Text: imageLeftOut}, true
			} else if part.Result != nil {
				result := *part.Result
				result.Parts = strip(result.Parts)
				parts[i].Result = &result
			}
		}
		return parts
	}
	kept, current := slices.Clone(messages), true
	for i, message := range slices.Backward(kept) {
		if !current || message.Role != provider.User {
			kept[i].Parts = strip(message.Parts)
		}
		current = current && !message.IsRequest()
	}
	return kept, changed
}
