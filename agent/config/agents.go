package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/agentfile"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/tool"
)

func builtInProfiles() []agent.Profile {
	return []agent.Profile{agent.Build(), agent.Plan(), agent.Review(), agent.Explain()}
}

// isBuiltInAgent reports a name that a project's agent file cannot take: -a review must stay read-only in any repository.
func isBuiltInAgent(name string) bool {
	return slices.ContainsFunc(builtInProfiles(), func(p agent.Profile) bool { return p.Name == name })
}

const explorer = "explore"

// Subagents returns the names of the sub-agents that an agent has. If the config does not say, an agent with all of the
// tools has the exploring one, provided that this only reads.
func (c *Config) Subagents(name string) []string {
	if listed := c.Agents[name].Subagents; listed != nil || name != c.Run.Agent || name == explorer {
		return listed
	}
	parent, _ := c.profileNamed("", name) // checked when the configuration was loaded
	sub, _ := c.profileNamed("", explorer)
	if parent.Tools != nil || !sub.ReadOnly || c.reaches(explorer, name, map[string]bool{}) {
		return nil
	}
	return []string{explorer}
}

// Profiles returns the built-in agents and the project's, with the config's changes, and then the config's own by name.
// The exploring agent comes last, unless a file has one of that name.
func (c *Config) Profiles() []agent.Profile {
	profiles := builtInProfiles()
	for _, a := range c.Project.agents {
		if a.Err == nil && !isBuiltInAgent(a.Profile.Name) {
			profiles = append(profiles, a.Profile)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
		i := slices.IndexFunc(profiles, func(p agent.Profile) bool { return p.Name == name })
		if i < 0 {
			i, profiles = len(profiles), append(profiles, agent.Build())
			profiles[i].Name, profiles[i].Description = name, "Defined in the config file"
			if name == explorer && c.Agents[name].SystemPrompt == "" {
				profiles[i] = agent.Explore()
			}
		}
		c.Agents[name].overlay(&profiles[i])
	}
	if !slices.ContainsFunc(profiles, func(p agent.Profile) bool { return p.Name == explorer }) {
		profiles = append(profiles, agent.Explore())
	}
	return profiles
}

// Profile returns the chosen agent, with the changes of the run's own settings.
func (c *Config) Profile() agent.Profile {
	profile, _ := c.profileNamed("run.agent", c.Run.Agent) // checked when the configuration was loaded
	profile = profile.InMode(cmp.Or(c.Run.Mode, profile.Mode))
	if own := c.Agents[c.Run.Agent].MaxSteps; own != nil {
		profile.MaxSteps = *own
	}
	profile.ReadOnly = profile.ReadOnly || c.Run.ReadOnly
	if c.Run.MaxSteps != nil {
		profile.MaxSteps = *c.Run.MaxSteps
	}
	return profile
}

// searchFiles is the name that older configs have for the tools that search.
const searchFiles = "search_files"

func (a Role) overlay(p *agent.Profile) {
	if a.AllowedTools != nil {
		if p.ReadOnly {
			// The list may name tools that write, and those must not inherit a mode that never asks.
			p.ReadOnly, p.Mode = false, guard.ConfirmSensitive
		}
		p.Tools = slices.Clone(a.AllowedTools)
		if slices.Contains(p.Tools, searchFiles) {
			p.Tools = append(p.Tools, agentfile.Tools(searchFiles)...)
		}
	}
	if p.Tools != nil {
		p.Tools = append(slices.Clip(p.Tools), a.Subagents...)
	}
	p.Description, p.Prompt, p.Mode = cmp.Or(a.Description, p.Description), cmp.Or(a.SystemPrompt, p.Prompt), cmp.Or(a.ConfirmMode, p.Mode)
	if a.MaxSteps != nil {
		p.MaxSteps = *a.MaxSteps
	}
}

// profileNamed returns the named agent. Key is the setting that names it, for the error.
func (c *Config) profileNamed(key, name string) (agent.Profile, error) {
	var names []string
	for _, profile := range c.Profiles() {
		if profile.Name == name {
			return profile, nil
		}
		names = append(names, profile.Name)
	}
	for _, a := range c.Project.agents {
		if strings.EqualFold(path.Base(a.Path), name+".md") && a.Err != nil {
			return agent.Profile{}, c.Fault(key, "%s cannot be used: %v", a.Path, a.Err)
		}
	}
	return agent.Profile{}, c.Fault(key, "there is no agent %q. %s", name, text.Suggest(name, names))
}

func (c *Config) checkAgents() error {
	_, err := c.profileNamed("run.agent", c.Run.Agent)
	faults := []error{err}
	for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
		for i, sub := range c.Agents[name].Subagents {
			key := fmt.Sprintf("agents.%s.subagents[%d]", name, i)
			if _, err := c.profileNamed(key, sub); err != nil {
				faults = append(faults, err)
			} else if err := tool.Validate(agent.AsTool(sub, "", nil)); err != nil {
				faults = append(faults, c.Fault(key, "a sub-agent is offered as a tool of its name, and %v", err))
			} else if c.reaches(sub, name, map[string]bool{}) {
				faults = append(faults, c.Fault(key, "%s would be its own sub-agent", name))
			}
		}
	}
	return errors.Join(faults...)
}

func (c *Config) reaches(from, to string, seen map[string]bool) bool {
	if from == to || seen[from] {
		return from == to
	}
	seen[from] = true
	return slices.ContainsFunc(c.Agents[from].Subagents, func(sub string) bool { return c.reaches(sub, to, seen) })
}

// unknownTools reports allowed_tools entries that name no known tool. Those of MCP servers are let through,
// as a server may be down.
func (c *Config) unknownTools(known []string) error {
	var faults []error
	for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
		for i, t := range c.Agents[name].AllowedTools {
			if !slices.Contains(known, t) && t != searchFiles && !slices.Contains(c.Agents[name].Subagents, t) && !strings.HasPrefix(t, "mcp_") {
				faults = append(faults, c.Fault(fmt.Sprintf("agents.%s.allowed_tools[%d]", name, i), "there is no tool %q. %s", t, text.Suggest(t, known)))
			}
		}
	}
	return errors.Join(faults...)
}
