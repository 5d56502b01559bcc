// Package stub makes the short notes that stand for old bulk in a request, and gives back what they stand for.
//
// A note depends only on its message and that message's place. So it is the same in every request and after a resume,
// and providers' caches hit.
package stub

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/internal/plainjson"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/tool"
)

// Tool is the name of the tool that gives back what a note stands for.
const Tool = "recall"

// These sizes are in bytes.
const (
	// Below shortest, a note would save too little.
	shortest = 200
	// An argument of one line, such as a command or a question, is the model's own text unless it is longer than this.
	longestLine = 2000
	endingShown = 60
)

// IsBulk reports whether a text is long enough to be left out.
func IsBulk(text string) bool { return len(text) > shortest }

func note(what string, id int) string {
	return fmt.Sprintf("[left out: %s; %s id %d]", what, Tool, id)
}

// A model that imitates a note may leave off its end, or change its words.
var anyNote = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\[left out: (\d+ (lines?|bytes)|an image|a document)[^\n]{0,120}?\]|"\[left out[^\]"]{0,120}\](\\n)?"`)
})

// Find returns the first note in a call's arguments, or "".
func Find(text []byte) string { return string(anyNote().Find(text)) }

// Parts returns a message's parts with notes in place of their bulk. Id is the message's place in the history.
func Parts(parts []tool.Part, id int) []tool.Part {
	parts = slices.Clone(parts)
	for i, part := range parts {
		switch {
		case part.IsMedia():
			parts[i] = mediaNote(part, id)
		case part.Call != nil:
			call := *part.Call
			call.Args = arguments(call.Args, id)
			parts[i].Call = &call
		case part.Result != nil:
			result := *part.Result
			result.Parts = resultParts(result, id)
			parts[i].Result = &result
		}
	}
	return parts
}

func mediaNote(part tool.Part, id int) tool.Part {
	if part.Document != nil {
		return tool.Part{Text: note("a document", id)}
	}
	return tool.Part{Text: note("an image", id)}
}

func resultParts(result tool.Result, id int) []tool.Part {
	parts := result.Parts
	var texts []string
	for _, part := range parts {
		if !part.Lasting && part.Text != "" {
			texts = append(texts, part.Text)
		}
	}
	whole := strings.Join(texts, "\n")
	long := IsBulk(whole)
	var kept []tool.Part
	if long {
		what := size(whole)
		if result.Failed {
			what += ending(whole)
		}
		kept = append(kept, tool.Part{Text: note(what, id)})
	}
	for _, part := range parts {
		if part.IsMedia() {
			kept = append(kept, mediaNote(part, id))
		} else if part.Lasting || !long {
			kept = append(kept, part)
		}
	}
	return kept
}

func size(whole string) string {
	if lines := strings.Count(strings.TrimSuffix(whole, "\n"), "\n") + 1; lines > 1 {
		return fmt.Sprintf("%d lines", lines)
	}
	return fmt.Sprintf("%d bytes", len(whole))
}

// ending says how a call failed. Tools put that in a last line in brackets, as in [exit code 1].
func ending(whole string) string {
	last := whole[strings.LastIndexByte(whole, '\n')+1:]
	if len(last) > endingShown || !strings.HasPrefix(last, "[") || !strings.HasSuffix(last, "]") {
		return ", failed"
	}
	return ", " + strings.TrimSuffix(text.Line(last[1:len(last)-1]), ".")
}

// bulkyArguments returns a call's arguments, and those that are bulk as text.
func bulkyArguments(args json.RawMessage) (fields map[string]json.RawMessage, bulky map[string]string) {
	if len(args) <= shortest || json.Unmarshal(args, &fields) != nil {
		return nil, nil
	}
	bulky = map[string]string{}
	for name, encoded := range fields {
		var value string
		if json.Unmarshal(encoded, &value) == nil && (len(value) > longestLine || IsBulk(value) && strings.Contains(value, "\n")) {
			bulky[name] = value
		}
	}
	return fields, bulky
}

func arguments(args json.RawMessage, id int) json.RawMessage {
	fields, bulky := bulkyArguments(args)
	if len(bulky) == 0 {
		return args
	}
	for name, value := range bulky {
		fields[name] = plainjson.Of(subject(name, value) + note(size(value), id))
	}
	return plainjson.Of(fields)
}

// subject returns what stays of an argument that alone says what its call was about: the first line of a command,
// or the names of the files in a patch.
func subject(name, value string) string {
	const longest = 200
	var kept strings.Builder
	for line := range strings.Lines(value) {
		if name == "command" || name == "cmd" {
			return strings.TrimSuffix(text.Head(line, longest), "\n") + "\n"
		}
		namesFile := strings.HasPrefix(line, "+++ ") || strings.HasPrefix(line, "*** ") && strings.Contains(line, " File: ")
		if namesFile && kept.Len()+len(line) <= longest {
			kept.WriteString(strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	return kept.String()
}

// Recall returns what [Parts] would leave out of a message's parts.
func Recall(parts []tool.Part) (recalled []tool.Part) {
	for _, part := range parts {
		switch {
		case part.IsMedia():
			recalled = append(recalled, part)
		case part.Result != nil:
			recalled = append(recalled, slices.DeleteFunc(slices.Clone(part.Result.Parts), func(p tool.Part) bool { return p.Lasting })...)
		case part.Call != nil:
			_, bulky := bulkyArguments(part.Call.Args)
			for _, name := range slices.Sorted(maps.Keys(bulky)) {
				recalled = append(recalled, tool.Part{Text: fmt.Sprintf("[%s of the %s call]\n%s", name, part.Call.Name, bulky[name])})
			}
		}
	}
	return recalled
}
