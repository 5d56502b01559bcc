package agentfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/internal/frontmatter"
	"github.com/architect-sdk/architect/internal/toolnames"
)

// Dir is the folder, relative to the project, that holds the agent files.
const Dir = ".claude/agents"

// An Agent is what [Load] read from one file. Check Err before you use Profile.
type Agent struct {
	// Profile is [agent.Build] with the file's changes.
	Profile agent.Profile
	Path    string
	// Ignored names the keys and tools of the file that have no effect here.
	Ignored []string
	// Loose says, for each restriction in the file that does not hold here, what the agent can do after all.
	Loose []string
	// Err is why the file cannot be used.
	Err error
}

// Load reads the files in and below [Dir], in the order of their paths.
func Load(project fs.FS) (agents []Agent) {
	for _, file := range frontmatter.ReadAll(project, Dir, ".md") {
		a := Agent{Path: file.Path, Err: file.Err}
		if a.Err == nil {
			a.Err = a.parse(file)
		}
		i := slices.IndexFunc(agents, func(other Agent) bool { return other.Err == nil && other.Profile.Name == a.Profile.Name })
		if a.Err == nil && i >= 0 {
			a.Err = fmt.Errorf("%s has the same name", agents[i].Path)
		}
		agents = append(agents, a)
	}
	return agents
}

func (a *Agent) parse(file frontmatter.File) error {
	fields, body, err := frontmatter.Split(file.Content)
	switch {
	case err != nil:
		return err
	case fields.Text("name") == "" && fields.Text("description") == "":
		return errors.New("it needs front matter with a name or a description")
	case body == "":
		return errors.New("it has no prompt below its front matter")
	}
	p := agent.Build()
	p.Name = strings.Join(strings.Fields(cmp.Or(fields.Text("name"), file.Stem())), "-")
	p.Description, p.Prompt = fields.Text("description"), body
	p.ReadOnly = strings.EqualFold(fields.Text("permissionmode"), "plan")
	if turns, _ := strconv.Atoi(fields.Text("maxturns")); turns > 0 {
		p.MaxSteps = min(p.MaxSteps, turns)
	}
	p.Tools = a.tools(fields)
	for _, key := range []string{"model", "permissionMode", "hooks", "mcpServers", "skills", "memory"} {
		if value := fields.Text(strings.ToLower(key)); value != "" && value != "inherit" && value != "plan" {
			a.Ignored = append(a.Ignored, key)
		}
	}
	if fields.Text("hooks") != "" {
		a.Loose = append(a.Loose, "its hooks do not run")
	}
	a.Profile = p
	return nil
}

// tools returns nil for all of them.
func (a *Agent) tools(fields frontmatter.Fields) (allowed []string) {
	listed, denied := a.listed(fields)
	switch all := listed == nil || slices.Contains(listed, "*"); {
	case all && len(denied) == 0:
		return nil
	case all:
		allowed = append(builtIn(), "mcp_*")
	default:
		allowed = []string{}
		for _, name := range listed {
			ours := Tools(name)
			if ours == nil {
				a.Ignored = append(a.Ignored, "the tool "+name)
			}
			allowed = append(allowed, ours...)
		}
	}
	for _, name := range denied {
		if Tools(name) == nil && !slices.Contains(toolnames.Subagent, name) {
			a.Loose = append(a.Loose, "it forbids "+name+", which is no tool here")
		}
		for _, unwanted := range Tools(name) {
			allowed = slices.DeleteFunc(allowed, func(have string) bool { return covers(have, unwanted) || covers(unwanted, have) })
		}
	}
	slices.Sort(allowed)
	return slices.Compact(allowed)
}

func covers(pattern, name string) bool {
	prefix, wild := strings.CutSuffix(pattern, "*")
	return pattern == name || wild && strings.HasPrefix(name, prefix)
}

// listed returns the tools that the file allows and forbids, however it spells those keys. Allowed is nil if it does not say.
func (a *Agent) listed(fields frontmatter.Fields) (allowed, denied []string) {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		switch strings.NewReplacer("-", "", "_", "").Replace(key) {
		case "tools", "tool", "allowedtools", "allowtools":
			if fields.Text(key) != "" {
				allowed = append(append([]string{}, allowed...), names(fields, key)...)
			}
			a.noteNarrowed(fields.List(key))
		case "disallowedtools", "deniedtools", "denytools":
			denied = append(denied, names(fields, key)...)
		default:
			if strings.Contains(key, "tool") {
				a.Loose = append(a.Loose, "its key "+key+" is not known: use tools or disallowedTools")
			}
		}
	}
	return allowed, denied
}

// noteNarrowed notes the tools that the file allows only in part, as in Bash(git diff:*).
func (a *Agent) noteNarrowed(items []string) {
	for _, item := range items {
		if name, _, narrowed := strings.Cut(item, "("); narrowed && Tools(name) != nil {
			a.Loose = append(a.Loose, item+" gives it all of "+name)
		}
	}
}

// names lists a key's tools, without what follows one in brackets.
func names(fields frontmatter.Fields, key string) (found []string) {
	for _, item := range fields.List(key) {
		item, _, _ = strings.Cut(item, "(")
		found = append(found, strings.Fields(item)...)
	}
	return found
}
