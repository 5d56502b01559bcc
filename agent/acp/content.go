package acp

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/architect-sdk/architect/tool"
)

// partsOf turns the editor's prompt into a message.
func (c *conversation) partsOf(ctx context.Context, blocks []protocol.ContentBlock) ([]tool.Part, error) {
	var parts []tool.Part
	for i, block := range blocks {
		part, err := c.partOf(block)
		if err == nil && i == 0 && block.Text != nil && c.setup.Expand != nil {
			part.Text, err = c.setup.Expand(ctx, part.Text)
			part.Quoted = part.Text != block.Text.Text
		}
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	if !slices.ContainsFunc(parts, func(part tool.Part) bool { return part.IsMedia() || strings.TrimSpace(part.Text) != "" }) {
		return nil, errors.New("the prompt is empty")
	}
	return parts, nil
}

func (c *conversation) partOf(block protocol.ContentBlock) (tool.Part, error) {
	switch {
	case block.Text != nil:
		return tool.Part{Text: block.Text.Text}, nil
	case block.Image != nil:
		return media("the image", block.Image.MimeType, block.Image.Data)
	case block.ResourceLink != nil: // the model reads it with a tool, so the guardrails apply
		return tool.Part{Text: " " + c.nameOf(block.ResourceLink.Uri) + " "}, nil
	case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
		file := block.Resource.Resource.TextResourceContents
		return tool.Part{Text: fmt.Sprintf("\n\n<attachment name=%q>\n%s\n</attachment>", c.nameOf(file.Uri), file.Text), Quoted: true}, nil
	case block.Resource != nil && block.Resource.Resource.BlobResourceContents != nil:
		if file := block.Resource.Resource.BlobResourceContents; file.MimeType != nil {
			return media(c.nameOf(file.Uri), *file.MimeType, file.Blob)
		}
	}
	return tool.Part{}, errors.New("a prompt can hold only text, images and PDFs")
}

func media(name, mediaType, encoded string) (tool.Part, error) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(data) == 0 {
		return tool.Part{}, fmt.Errorf("%s is empty, or is not valid base64", name)
	}
	switch mediaType {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return tool.Part{Image: &tool.Image{MediaType: mediaType, Data: data}}, nil
	case "application/pdf":
		return tool.Part{Document: &tool.Document{Name: filepath.Base(name), MediaType: mediaType, Data: data}}, nil
	}
	return tool.Part{}, fmt.Errorf("%s is of the type %s, which models do not take", name, mediaType)
}

// nameOf returns a file's path as the tools take it, and any other address as it is.
func (c *conversation) nameOf(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "file" {
		return address
	}
	path := filepath.FromSlash(u.Path)
	if len(path) > 1 && filepath.VolumeName(path[1:]) != "" { // as in file:///C:/src
		path = path[1:]
	}
	if relative, err := filepath.Rel(c.dir, path); err == nil && filepath.IsLocal(relative) {
		path = filepath.ToSlash(relative)
	}
	if u.Fragment != "" {
		path += " (" + u.Fragment + ")"
	}
	return path
}

func imageBlock(image *tool.Image) protocol.ContentBlock {
	return protocol.ImageBlock(base64.StdEncoding.EncodeToString(image.Data), image.MediaType)
}
