// Package attach turns the files that a user names into parts of a message: by path, as an @path in their words, or
// as a path that they paste or drag into a terminal.
package attach

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/tool"
)

// MaxSize is the size in bytes of the largest file that can be attached.
const MaxSize = 20 << 20

const maxText = 8 << 20

// File reads a file on this machine as [Bytes] does. It checks no rule: the caller has chosen the file.
func File(path string) (tool.Part, error) {
	data, err := read(path)
	if err != nil {
		return tool.Part{}, err
	}
	return Bytes(path, data)
}

func read(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err == nil && (info.Size() > MaxSize || !info.Mode().IsRegular()) {
		return nil, fmt.Errorf("%s is not a file of at most %d MB", path, MaxSize>>20)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxSize))
}

// Bytes makes a part of text, an image or a PDF. It goes by the content, as a name may be wrong or missing.
func Bytes(name string, data []byte) (tool.Part, error) {
	switch mediaType := http.DetectContentType(data); mediaType {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return tool.Part{Image: &tool.Image{MediaType: mediaType, Data: data}}, nil
	case "application/pdf":
		name = filepath.Base(name)
		if !strings.EqualFold(filepath.Ext(name), ".pdf") {
			name += ".pdf" // some APIs go by the name
		}
		return tool.Part{Document: &tool.Document{Name: name, MediaType: mediaType, Data: data}}, nil
	}
	text, err := decode(name, data)
	if err != nil {
		return tool.Part{}, err
	}
	return quote(name, text), nil
}

func decode(name string, data []byte) (string, error) {
	if textfile.IsBinary(data) {
		return "", errors.New(name + " is not text, a PDF, or a PNG, JPEG, GIF or WebP image")
	}
	if len(data) > maxText {
		return "", fmt.Errorf("%s has more than the limit of %d MB for text", name, maxText>>20)
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	if strings.TrimSpace(text) == "" {
		return "", errors.New(name + " is empty")
	}
	return text, nil
}

func quote(name, text string) tool.Part {
	return tool.Part{Text: fmt.Sprintf("\n\n<attachment name=%q>\n%s\n</attachment>", name, strings.TrimSuffix(text, "\n")), Quoted: true}
}
