package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/registry"
)

// resellers serve models whose names point to another provider, as does openrouter's anthropic/claude-sonnet-4.6.
var resellers = []string{"openrouter", "groq", "together", "ollama", "azure", "bedrock", "vertex"}

// namedModel returns the vendor and model that the settings name. Without a model or a provider it returns no vendor.
func (c *Config) namedModel() (registry.Vendor, string, error) {
	vendor, name, err := c.parseModel()
	if err == nil && vendor.Name != "" && c.fileIsForAnother(vendor) && c.LLM.APIBase != "" && c.Rank("llm.api_base") == FromFile {
		err = c.Fault("llm.api_base", "this is for %s, and must not get the key of %s: pass --api-base too", cmp.Or(c.fileModel, c.fileProvider), vendor.Name)
	}
	return vendor, name, err
}

func (c *Config) parseModel() (registry.Vendor, string, error) {
	llm := c.LLM
	routed := llm.Model == "auto" || llm.Model == "free"
	vendor, name, err := registry.Parse(llm.Model)
	if llm.Provider == "" {
		if llm.Model == "" || routed {
			return registry.Vendor{}, llm.Model, nil
		}
		if err != nil {
			err = c.Fault("llm.model", "%v", err)
		}
		return vendor, name, err
	}
	chosen, lookupErr := registry.Lookup(llm.Provider)
	specific := strings.Contains(llm.Model, "/") || c.Rank("llm.model") > c.Rank("llm.provider")
	if err == nil && specific && !slices.Contains(resellers, chosen.Name) && chosen.Hosts(llm.APIBase) {
		return vendor, name, nil // the model says whose it is
	}
	return chosen, chosen.Model(llm.Model), lookupErr
}

// primaryModel is namedModel, with the first provider that has a key where none is named.
func (m *models) primaryModel() (registry.Vendor, string, error) {
	vendor, name, err := m.namedModel()
	if err != nil || vendor.Name != "" {
		return vendor, name, err
	}
	llm := m.LLM
	owner, owned := ownerOf(llm.APIKeyEnv)
	own := m.withKeys()
	inDotenv := slices.DeleteFunc(registry.Vendors(), func(v registry.Vendor) bool { return v.Cloud || m.dotenv[v.KeyEnv] == "" })
	// A key that would be used before a provider's own must not go to a provider that was picked for having its own.
	// Nor may a workspace's file pick who gets one of the user's keys.
	outranking := cmp.Or(m.sources.APIKey, m.variable("ARCHITECT_API_KEY"), m.variable(llm.APIKeyEnv)) != ""
	switch {
	case owned && m.variable(llm.APIKeyEnv) != "":
		vendor = owner
	case len(own) > 0 && !outranking:
		vendor = own[0]
	case outranking || m.variable("LITELLM_API_KEY") != "" || llm.APIBase != "" && len(inDotenv) == 0:
		vendor, err = registry.Lookup("openai")
	case len(inDotenv) > 0:
		vendor = inDotenv[0]
	default:
		err = fmt.Errorf("%w: set OPENAI_API_KEY, ANTHROPIC_API_KEY or another provider's variable (see architect providers), "+
			"store a key with architect auth set PROVIDER, or use a local model with --model ollama/NAME", provider.ErrAuth)
	}
	return vendor, vendor.Model(name), err
}

// withKeys lists the providers that the user, and not the workspace, has a key for.
// The clouds need more than a key, so they are used only when they are named.
func (m *models) withKeys() []registry.Vendor {
	return slices.DeleteFunc(registry.Vendors(), func(v registry.Vendor) bool {
		return v.Cloud || m.own(v).value == ""
	})
}
