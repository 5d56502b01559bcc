// Package notebook shows a Jupyter notebook as its cells, and edits a cell's text without touching the rest of the file.
package notebook

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/internal/text"
)

const outputShown = 2000 // bytes

// IsNamed reports whether a file has a notebook's name.
func IsNamed(name string) bool { return strings.EqualFold(path.Ext(name), ".ipynb") }

// lines is a text, which a notebook stores as one string or as a list of lines.
type lines string

func (l *lines) UnmarshalJSON(data []byte) error {
	var list []string
	if json.Unmarshal(data, &list) != nil {
		return json.Unmarshal(data, (*string)(l))
	}
	*l = lines(strings.Join(list, ""))
	return nil
}

type cell struct {
	Type    string   `json:"cell_type"`
	Source  lines    `json:"source"`
	Outputs []output `json:"outputs"`
}

type output struct {
	Text      lines                      `json:"text"`
	Data      map[string]json.RawMessage `json:"data"`
	Error     string                     `json:"ename"`
	Message   string                     `json:"evalue"`
	Traceback []string                   `json:"traceback"`
}

var (
	colours    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;]*m") })
	inlineData = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`;base64,[A-Za-z0-9+/=]{200,}`) })
)

// Render returns the cells and their outputs as text, without the data of images. It reports false if content is no notebook.
func Render(content []byte) (string, bool) {
	var book struct {
		Cells []cell `json:"cells"`
	}
	if json.Unmarshal(bytes.TrimPrefix(content, []byte("\uFEFF")), &book) != nil || len(book.Cells) == 0 {
		return "", false
	}
	var out strings.Builder
	for i, c := range book.Cells {
		fmt.Fprintf(&out, "[cell %d, %s]\n%s\n", i+1, c.Type, strings.TrimSuffix(withoutData(string(c.Source)), "\n"))
		for _, o := range c.Outputs {
			fmt.Fprintf(&out, "[output]\n%s\n", strings.TrimSpace(o.String()))
		}
	}
	return out.String(), true
}

func withoutData(s string) string { return inlineData().ReplaceAllString(s, ";base64,[left out]") }

func (o output) String() string {
	shown, others := string(o.Text), ""
	if o.Error != "" {
		shown = o.Error + ": " + o.Message + "\n" + strings.Join(o.Traceback, "\n")
	}
	for _, kind := range slices.Sorted(maps.Keys(o.Data)) {
		var plain lines
		if (kind == "text/plain" || kind == "text/markdown") && json.Unmarshal(o.Data[kind], &plain) == nil {
			shown += string(plain) + "\n"
		} else {
			others += "[" + kind + " is not shown]\n"
		}
	}
	shown = withoutData(colours().ReplaceAllString(shown, ""))
	return strings.TrimSpace(text.Ends(shown, outputShown)) + "\n" + others
}
