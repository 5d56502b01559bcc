package architect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/toolnames"
	"github.com/architect-sdk/architect/internal/unwrap"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/files"
	"github.com/architect-sdk/architect/tool/search"
)

func named(name string) func(Tool) bool {
	return func(t Tool) bool { return t.Spec().Name == name }
}

// toolsFor returns the agent's tools. One of the program's own takes the place of a built-in tool with its name.
func (s *settings) toolsFor(profile agent.Profile) ([]Tool, error) {
	var builtIn, late []Tool
	if s.usesWorkspace {
		builtIn = slices.Concat(files.Tools(), search.Tools())
	}
	if s.skills != nil {
		late = append(late, s.skills.Tool())
	}
	replaced := func(t Tool) bool { return slices.ContainsFunc(s.tools, named(t.Spec().Name)) }
	all := slices.Concat(slices.DeleteFunc(builtIn, replaced), s.tools, slices.DeleteFunc(late, replaced))
	if err := s.checkNames(profile, withCompanions(slices.Clone(all))); err != nil {
		return nil, err
	}

	tools := s.withoutUnwanted(withCompanions(s.withoutUnwanted(profile.Select(all))))
	canChange := !profile.ReadOnly && slices.ContainsFunc(tools, func(t Tool) bool { return !t.Spec().ReadOnly })
	giveUp := agent.GiveUp()
	if name := giveUp.Spec().Name; canChange && !slices.ContainsFunc(tools, named(name)) && !slices.Contains(s.without, name) {
		tools = append(tools, giveUp)
	}
	return tools, nil
}

func (s *settings) withoutUnwanted(tools []Tool) (kept []Tool) {
	wanted := func(spec tool.Spec) bool { return !slices.Contains(s.without, spec.Name) }
	for _, t := range tools {
		if set, ok := unwrap.As[tool.Set](t); ok && len(s.without) > 0 {
			kept = append(kept, set.Only(wanted))
		} else if wanted(t.Spec()) {
			kept = append(kept, t)
		}
	}
	return kept
}

// checkNames refuses a misspelled tool, which would be missing or stay in silence. A profile may name a built-in tool
// that this agent lacks, or one of an MCP server that is down.
func (s *settings) checkNames(profile agent.Profile, tools []Tool) error {
	if slices.ContainsFunc(tools, mayHaveAnyName) {
		return nil
	}
	known := toolnames.BuiltIn()
	for _, t := range tools {
		known = append(known, t.Spec().Name)
	}
	for _, name := range slices.Concat(profile.Tools, s.without) {
		isPattern := strings.HasSuffix(name, "*") && !slices.Contains(s.without, name)
		if !slices.Contains(known, name) && !isPattern && !strings.HasPrefix(name, "mcp_") {
			return fmt.Errorf("there is no tool %q for the profile or WithoutTools to name. %s", name, text.Suggest(name, known))
		}
	}
	return nil
}

// mayHaveAnyName reports whether t is a set of the program's own, whose members are known only during a run.
func mayHaveAnyName(t Tool) bool {
	return !strings.HasPrefix(t.Spec().Name, "mcp_") && slices.ContainsFunc(unwrap.All[tool.Set](t), func(set tool.Set) bool {
		_, wrapsOne := set.(tool.Wrapper)
		return !wrapsOne
	})
}

// withCompanions adds the tools that come with others. One of the program's own keeps its name.
func withCompanions(tools []Tool) []Tool {
	for _, t := range tools {
		if bundle, ok := unwrap.As[tool.Bundle](t); ok {
			for _, companion := range bundle.Companions() {
				if !slices.ContainsFunc(tools, named(companion.Spec().Name)) {
					tools = append(tools, companion)
				}
			}
		}
	}
	return tools
}

// withoutAdviceOn drops the points of a prompt's list that name a tool which the agent was made without.
func withoutAdviceOn(prompt string, tools []string) string {
	var kept strings.Builder
	for line := range strings.Lines(prompt) {
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" ,.:;\n", r) })
		namesOne := slices.ContainsFunc(tools, func(name string) bool { return strings.Contains(name, "_") && slices.Contains(words, name) })
		if !namesOne || !strings.HasPrefix(line, "- ") {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
