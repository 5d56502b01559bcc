package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/architect-sdk/architect/tool"
)

const (
	toolsDescribed = 5
	toolsNamed     = 100
	describedBytes = 16 << 10
)

type query struct {
	Query string `json:"query" jsonschema:"Keywords for what the tool does, or its name"`
}

func (s *toolset) finder() tool.Tool {
	var servers []string
	for _, l := range s.servers() {
		servers = append(servers, l.Name)
	}
	description := "Find tools of these MCP servers, to call with use_tool: " + strings.Join(servers, ", ") + "."
	return tool.Func("find_tools", description, func(ctx context.Context, in query) (string, error) {
		s.client.refresh(ctx)
		return describe(s.members(), in.Query), nil
	}, tool.ReadOnly())
}

// describe gives the best matches in full, and the names of some more.
func describe(all []*remoteTool, query string) string {
	var out strings.Builder
	found, shown := rank(all, query), 0
	for _, t := range found[:min(len(found), toolsDescribed)] {
		if shown > 0 && out.Len()+t.size > describedBytes {
			break
		}
		fmt.Fprintf(&out, "%s: %s\nArguments: %s\n\n", t.spec.Name, t.spec.Description, encode(t.spec.Schema))
		shown++
	}
	heading, rest := "Weaker matches: ", found[shown:min(len(found), shown+toolsNamed/5)]
	if len(found) == 0 {
		heading, rest = fmt.Sprintf("Nothing matches. Try other words. There are %d tools, among them: ", len(all)), all[:min(len(all), toolsNamed)]
	}
	for i, t := range rest {
		if i > 0 {
			heading = ", "
		}
		out.WriteString(heading + t.spec.Name)
	}
	return cmp.Or(strings.TrimSpace(out.String()), "There are no tools.")
}

// rank returns the tools that share a word with the query, the best first. A rare word counts more than a common one,
// and a word in the name more than one in the description.
func rank(all []*remoteTool, query string) []*remoteTool {
	names, descriptions := make([][]string, len(all)), make([][]string, len(all))
	scores := map[*remoteTool]float64{}
	for i, t := range all {
		if asked := strings.TrimSpace(query); asked == t.spec.Name || asked == t.name {
			scores[t] = math.MaxInt32
		}
		names[i], descriptions[i] = stems(t.link.Name+" "+t.name), stems(t.spec.Description)
	}
	wanted := stems(query)
	for _, stem := range wanted[:min(len(wanted), 50)] {
		weights := map[*remoteTool]float64{}
		for i, t := range all {
			if slices.Contains(names[i], stem) {
				weights[t] = 2 + 2/float64(len(names[i]))
			} else if slices.Contains(descriptions[i], stem) {
				weights[t] = 1
			}
		}
		for t, weight := range weights {
			scores[t] += weight * math.Log(1+float64(len(all))/float64(len(weights)))
		}
	}
	found := slices.DeleteFunc(slices.Clone(all), func(t *remoteTool) bool { return scores[t] == 0 })
	slices.SortStableFunc(found, func(a, b *remoteTool) int { return cmp.Compare(scores[b], scores[a]) })
	return found
}

var fillers = []string{"a", "an", "the", "of", "to", "for", "in", "on", "and", "or", "with", "mcp"}

// stems splits text at punctuation and in camelCase, and cuts the common English endings.
func stems(text string) (found []string) {
	var spaced strings.Builder
	previous := ' '
	for _, r := range text {
		if unicode.IsUpper(r) && unicode.IsLower(previous) || unicode.Is(unicode.Han, r) { // Chinese has no spaces
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	for word := range strings.FieldsFuncSeq(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if slices.Contains(fillers, word) {
			continue
		}
		for _, ending := range []string{"s", "ing", "ed", "e", "y", "i"} {
			if stem := strings.TrimSuffix(word, ending); len(stem) >= 3 {
				word = stem
			}
		}
		found = append(found, word)
	}
	return found
}

// A dispatcher is use_tool.
type dispatcher struct{ set *toolset }

var dispatchSchema = sync.OnceValue(func() *tool.Schema {
	return parse(json.RawMessage(`{"type":"object","required":["name"],"properties":{"name":{"type":"string"},"arguments":{"type":"object","additionalProperties":true}}}`))
})

func (dispatcher) Spec() tool.Spec {
	return tool.Spec{Name: "use_tool", Description: "Call a tool that find_tools described.", Schema: dispatchSchema()}
}

func (d dispatcher) Dispatch(call tool.Call) (tool.Tool, tool.Call, error) {
	var in struct {
		Name      string
		Arguments json.RawMessage
	}
	if json.Unmarshal(call.Args, &in) != nil || in.Name == "" {
		return nil, call, errors.New("use_tool needs the name of a tool, and its arguments as an object")
	}
	var quoted string
	if json.Unmarshal(in.Arguments, &quoted) == nil { // models often send the object as text; null becomes none
		in.Arguments = json.RawMessage(quoted)
	}
	for _, t := range d.set.members() {
		if t.spec.Name == in.Name {
			return t, tool.Call{ID: call.ID, Name: in.Name, Args: in.Arguments}, nil
		}
	}
	return nil, call, fmt.Errorf("there is no tool %q for use_tool: find_tools gives the exact names", in.Name)
}

// Call is for a program that calls the tool itself. An agent uses Dispatch.
func (d dispatcher) Call(ctx context.Context, call tool.Call) (tool.Result, error) {
	inner, call, err := d.Dispatch(call)
	if err != nil {
		return tool.Result{}, err
	}
	return inner.Call(ctx, call)
}
