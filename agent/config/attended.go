package config

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/registry"
)

// An Audience says who answers an agent's questions.
type Audience int

// The audiences.
const (
	// Nobody leaves commands and deletion off, unless a setting turns them on.
	Nobody Audience = iota
	// Person sees each question, as in a chat on a terminal.
	Person
	// Editor may approve without showing the question, as some code editors do.
	Editor
)

// Attend says who is there. Call it before [Config.Open]. With a person or an editor, and if a sandbox works, commands
// and deletion are on unless a setting says otherwise. An editor's approval is then not enough for a push or for more access.
func (c *Config) Attend(ctx context.Context, who Audience) {
	c.audience, c.startedAutonomous = Nobody, c.isAutonomous()
	if who != Nobody && c.Checkpoints.Enabled && c.confinement(ctx) != sandbox.Off {
		c.audience = who
	}
}

// confinement returns what confines the workspace's commands, or [sandbox.Off] if nothing can.
func (c *Config) confinement(ctx context.Context) sandbox.Kind {
	kind, err := c.sandboxKind(ctx)
	if err != nil {
		return sandbox.Off
	}
	return kind
}

// unlessChosen refuses what neither the sandbox nor undo covers, where commands are on only because an editor is there.
func (c *Config) unlessChosen() (guardrails []guard.Guardrail) {
	if c.audience != Editor || c.Commands.Enabled || c.startedAutonomous {
		return nil
	}
	return []guard.Guardrail{guard.Func(func(_ context.Context, action guard.Action) guard.Verdict {
		command, what := action.Effect.Command, ""
		if command != nil {
			what = command.Irreversible
		}
		if command != nil && len(command.Hosts)+len(command.Paths) > 0 {
			what = "it asks for access to " + strings.Join(slices.Concat(command.Hosts, command.Paths), ", ")
		}
		if what == "" {
			return guard.Verdict{Decision: guard.Allow}
		}
		return guard.Verdict{Rule: "editor", Reason: what + ". An editor may approve that unseen, so the user must run it, or start architect acp with --allow-commands"}
	})}
}

// Abilities says in a few words each what the chosen agent may do, for a banner.
func (c *Config) Abilities(ctx context.Context) (abilities []string) {
	if c.Profile().ReadOnly {
		return []string{"reads only"}
	}
	network := "no network"
	if hosts := c.Commands.Network.Hosts; c.Commands.Network.All {
		network = "any host"
	} else if len(hosts) > 0 {
		network = "only " + strings.Join(hosts, ", ")
	}
	switch kind := c.confinement(ctx); {
	case c.CommandsOn() && kind == sandbox.Off:
		abilities = append(abilities, "commands on, with no sandbox")
	case c.CommandsOn():
		abilities = append(abilities, fmt.Sprintf("commands on (%s, %s)", kind, network))
	case c.IsSet("commands.enabled"):
		abilities = append(abilities, "commands off")
	case kind == sandbox.Off:
		abilities = append(abilities, "commands off, as there is no sandbox (see architect doctor)")
	default:
		abilities = append(abilities, "commands off (--allow-commands)")
	}
	onOrOff := map[bool]string{true: " on", false: " off"}
	abilities = append(abilities, "deletion"+onOrOff[c.deletionOn()], "web"+onOrOff[c.Web.Enabled])
	if c.Run.DryRun {
		abilities = append(abilities, "dry run")
	}
	return abilities
}

// ModelChoices lists models to switch to: the main ones of the present provider, and of each other that has a key.
func (a *Agent) ModelChoices(ctx context.Context) (names []string) {
	m, err := a.Config.models()
	if err != nil {
		return nil
	}
	present := provider.Describe(ctx, a.Model, &provider.Request{})
	vendors := m.withKeys()
	if own, err := registry.Lookup(present.Provider); err == nil {
		vendors = append([]registry.Vendor{own}, vendors...)
	}
	names = []string{present.String()}
	add := func(vendor, name string) {
		if name != "" && !slices.Contains(names, vendor+"/"+name) {
			names = append(names, vendor+"/"+name)
		}
	}
	for _, vendor := range vendors {
		for _, name := range []string{vendor.Default, vendor.Large, vendor.Small} {
			add(vendor.Name, name)
		}
	}
	for _, listing := range cost.Listings() {
		if listing.Ends == "" && slices.ContainsFunc(vendors, func(v registry.Vendor) bool { return v.Name == listing.Model.Provider }) {
			add(listing.Model.Provider, listing.Model.Name)
		}
	}
	return names
}

// MissingKey reports whether the main model cannot be used for want of a key, and whose key that is. The name is empty
// if the settings name no provider.
func (c *Config) MissingKey() (vendor string, missing bool) {
	m, err := c.models()
	if err != nil {
		return "", false
	}
	_, _, err = m.policy()
	named, _, _ := m.primaryModel() // its error is the same one
	return named.Name, errors.Is(err, provider.ErrAuth) && (named.Name == "" || named.KeyEnv != "")
}
