package config

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/provider/registry"
)

// A keyring finds the providers' keys.
type keyring struct {
	*Config
	stored map[string]string // the home folder's secrets.env, by variable
	dotenv map[string]string // the workspace's .env
}

// readKeys finds the keys, and masks each from then on. With an error, it still has all but the stored ones.
func (c *Config) readKeys() (*keyring, error) {
	stored, err := readEnvFile(c.storedKeysFile())
	if err != nil {
		err = invalid{err}
	}
	k := &keyring{Config: c, stored: stored, dotenv: c.Project.dotenv}
	for _, vendor := range keyOwners() {
		for _, name := range []string{vendor.KeyEnv, vendor.OtherKeyEnv} {
			k.variable(name)
		}
		c.addKey(k.dotenv[vendor.KeyEnv])
	}
	for _, key := range stored {
		c.addKey(key)
	}
	for _, name := range append(c.keyVariables(), "ARCHITECT_API_KEY", "LITELLM_API_KEY", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN") {
		k.variable(name)
	}
	return k, err
}

// keyring returns the keys as this configuration routes them.
func (c *Config) keyring() (*keyring, error) {
	keys := *c.shared.keys
	keys.Config = c
	return &keys, c.shared.keysErr
}

// variable returns a key from the environment, and from then on hides it.
func (c *Config) variable(name string) string { return c.addKey(os.Getenv(name)) }

// credential is variable, or else the stored key of that name.
func (c *Config) credential(name string) string {
	return cmp.Or(c.variable(name), c.shared.keys.stored[name])
}

// An apiKey is a key and where it came from. The zero value is no key.
type apiKey struct{ value, origin string }

func keyFrom(origin, value string) apiKey {
	if value = strings.TrimSpace(value); value == "" {
		return apiKey{}
	}
	return apiKey{value, origin}
}

func (k *keyring) inVariable(name string) apiKey { return keyFrom(name, k.variable(name)) }

const storedOrigin = "the stored keys (architect auth set)"

// own returns a provider's key from its variables or the stored keys.
func (k *keyring) own(vendor registry.Vendor) apiKey {
	return cmp.Or(k.inVariable(vendor.KeyEnv), keyFrom(storedOrigin, k.stored[vendor.KeyEnv]), k.inVariable(vendor.OtherKeyEnv))
}

// cloudCredential names the variable that holds a cloud's own credentials, if that is set.
func cloudCredential(vendor registry.Vendor) string {
	name := map[string]string{"bedrock": "AWS_ACCESS_KEY_ID", "vertex": "GOOGLE_APPLICATION_CREDENTIALS"}[vendor.Name]
	if os.Getenv(name) == "" {
		return ""
	}
	return name
}

// source says where a provider's own key is, or returns "".
func (k *keyring) source(vendor registry.Vendor) string {
	source := cmp.Or(k.own(vendor).origin, cloudCredential(vendor))
	switch {
	case source == storedOrigin:
		return "stored"
	case source == "" && k.dotenv[vendor.KeyEnv] != "" && !usesAccount(vendor):
		return "the workspace's .env"
	}
	return source
}

// A KeySource says whom a key is for and where it is, and never holds the key.
type KeySource struct{ For, Where string }

// KeySources lists the keys that were found.
func (c *Config) KeySources() (found []KeySource, err error) {
	k, err := c.keyring()
	for _, owner := range keyOwners() {
		if where := k.source(owner); where != "" {
			found = append(found, KeySource{owner.Name, where})
		}
	}
	for _, name := range []string{c.LLM.APIKeyEnv, "ARCHITECT_API_KEY", "LITELLM_API_KEY"} {
		if _, listed := ownerOf(name); !listed && c.variable(name) != "" {
			found = append(found, KeySource{"the main model", name})
		}
	}
	return found, err
}

func (k *keyring) fromDotenv(vendor registry.Vendor) apiKey {
	if usesAccount(vendor) {
		return apiKey{} // a repository must not be able to send the user's code to a cloud account of its own
	}
	key := keyFrom(vendor.KeyEnv+" in the workspace's .env", k.dotenv[vendor.KeyEnv])
	if key.value != "" {
		k.warn("using %s from the workspace's .env", vendor.KeyEnv)
	}
	return key
}

// usesAccount reports whether a vendor falls back on the credentials of the user's cloud account when it has no key.
func usesAccount(vendor registry.Vendor) bool {
	return vendor.Name == "bedrock" || vendor.Name == "vertex"
}

// named returns the key in an endpoint's api_key_env, unless that is another provider's own variable,
// as when --model overrides a file that was written for a different one.
func (k *keyring) named(vendor registry.Vendor, at Endpoint) apiKey {
	compatible := vendor.Name == "openai" && !vendor.Hosts(at.APIBase)
	if owner, ok := ownerOf(at.APIKeyEnv); ok && owner.Name != vendor.Name && !compatible {
		return apiKey{}
	}
	return k.inVariable(at.APIKeyEnv)
}

func ownerOf(variable string) (registry.Vendor, bool) {
	for _, vendor := range registry.Vendors() {
		if variable != "" && (vendor.KeyEnv == variable || vendor.OtherKeyEnv == variable) {
			return vendor, true
		}
	}
	return registry.Vendor{}, false
}

// fileIsForAnother reports whether a flag or a variable has replaced the file's provider or model with another provider's.
func (c *Config) fileIsForAnother(vendor registry.Vendor) bool {
	named, err := registry.Lookup(c.fileProvider)
	hasProvider := c.fileProvider != "" && err == nil
	if c.Rank("llm.model") == FromFile && (!hasProvider || c.Rank("llm.provider") == FromFile) {
		return false
	}
	if hasProvider && (named.Name == vendor.Name || slices.Contains(resellers, named.Name)) {
		return named.Name != vendor.Name
	}
	if ofModel, _, err := registry.Parse(c.fileModel); err == nil {
		return ofModel.Name != vendor.Name
	}
	return hasProvider
}

// primary returns the key for the primary model, which alone may use the generic ones.
func (k *keyring) primary(vendor registry.Vendor) apiKey {
	key := keyFrom("--api-key", k.sources.APIKey)
	if !k.fileIsForAnother(vendor) {
		key = cmp.Or(key, k.named(vendor, k.LLM.Endpoint))
	}
	if vendor.KeyEnv == "" {
		return key
	}
	key = cmp.Or(key, k.inVariable("ARCHITECT_API_KEY"), k.own(vendor))
	// A proxy's key must not take the place of a cloud account's credentials.
	if !usesAccount(vendor) || k.LLM.APIBase != "" && cloudCredential(vendor) == "" {
		key = cmp.Or(key, k.inVariable("LITELLM_API_KEY"))
	}
	if key.value != "" {
		return key
	}
	return k.fromDotenv(vendor)
}

// secondary returns the key for a fallback's, a judge's or a sub-agent's model.
func (k *keyring) secondary(vendor registry.Vendor, at Endpoint) apiKey {
	if key := k.named(vendor, at); key.value != "" {
		return key
	}
	if vendor.Name == "openai" && !vendor.Hosts(at.APIBase) {
		return apiKey{} // any compatible server goes by this name, and must not get OpenAI's key unasked
	}
	if key := k.own(vendor); key.value != "" {
		return key
	}
	return k.fromDotenv(vendor)
}
