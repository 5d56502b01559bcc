package notebook

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/internal/plainjson"
)

// A source is the text of one cell, and where its JSON lies in the file.
type source struct {
	start, end int
	text       string
}

// Replace changes text in the cells as [Render] shows them. Found is false if no cell holds old.
func Replace(content, old, replacement string, all bool) (after string, found bool, err error) {
	sources, matches := findSources(content), 0
	for _, s := range sources {
		matches += strings.Count(s.text, old)
	}
	switch {
	case old == "" || matches == 0:
		return "", false, nil
	case matches > 1 && !all:
		return "", true, fmt.Errorf("old_str matches %d times in the cells: add the lines around it, or set replace_all", matches)
	}
	for _, s := range slices.Backward(sources) {
		if strings.Contains(s.text, old) {
			content = content[:s.start] + encodeLike(content[s.start:s.end], strings.ReplaceAll(s.text, old, replacement)) + content[s.end:]
		}
	}
	return content, true, nil
}

// findSources returns nothing if content is no notebook.
func findSources(content string) (sources []source) {
	body := strings.TrimPrefix(content, "\uFEFF")
	if !json.Valid([]byte(body)) {
		return nil
	}
	members(body, len(content)-len(body), func(key, cells string, at int) {
		if key != "cells" {
			return
		}
		members(cells, at, func(_, cell string, at int) {
			members(cell, at, func(key, value string, at int) {
				var text lines
				if key == "source" && json.Unmarshal([]byte(value), &text) == nil {
					sources = append(sources, source{at, at + len(value), string(text)})
				}
			})
		})
	})
	return sources
}

// members visits the values of a valid JSON object or list that begins at start in the file, each with its own start.
func members(container string, start int, visit func(key, value string, start int)) {
	decoder := json.NewDecoder(strings.NewReader(container))
	opening, _ := decoder.Token()
	for decoder.More() {
		var key string
		if opening == json.Delim('{') {
			token, _ := decoder.Token()
			key, _ = token.(string)
		}
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			return
		}
		visit(key, string(value), start+int(decoder.InputOffset())-len(value))
	}
}

// encodeLike writes text in the form and with the indentation of the JSON that it replaces.
func encodeLike(before, text string) string {
	if before[0] != '[' {
		return quote(text)
	}
	var items []string
	for line := range strings.Lines(text) {
		items = append(items, quote(line))
	}
	if len(items) == 0 {
		return "[]"
	}
	indent, closing := before[1:strings.IndexByte(before, '"')], before[strings.LastIndexByte(before, '"')+1:]
	return "[" + indent + strings.Join(items, ","+indent) + closing
}

// quote writes a string as Jupyter saves it.
func quote(text string) string { return string(plainjson.Of(text)) }
