package setup

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/cmd/architect/internal/config"
	"github.com/architect-sdk/architect/provider/registry"
)

// A Keyring finds the providers' keys.
type Keyring struct {
	*Env
	stored map[string]string // the home folder's secrets.env, by variable
	dotenv map[string]string // the workspace's .env, of which only providers' own variables are ever used
}

// Keyring reads the keys, and masks each from then on.
func (e *Env) Keyring() (*Keyring, error) {
	if e.keys != nil {
		return e.keys, nil
	}
	stored, err := readEnvFile(e.StoredKeysFile())
	if err != nil {
		return nil, usageError{err}
	}
	k := &Keyring{Env: e, stored: stored}
	dotenv := filepath.Join(e.Config.Workspace.Root, ".env")
	if info, err := os.Lstat(dotenv); err == nil && info.Mode().IsRegular() {
		k.dotenv = readProjectEnv(dotenv)
	}
	for _, vendor := range KeyOwners() {
		for _, name := range []string{vendor.KeyEnv, vendor.OtherKeyEnv} {
			k.variable(name)
		}
		e.AddKey(k.dotenv[vendor.KeyEnv])
	}
	for _, key := range stored {
		e.AddKey(key)
	}
	for _, name := range append(e.Config.KeyVariables(), "ARCHITECT_API_KEY", "LITELLM_API_KEY", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN") {
		k.variable(name)
	}
	e.keys = k
	return k, nil
}

// variable returns a key from the environment, and from then on hides it.
func (e *Env) variable(name string) string { return e.AddKey(os.Getenv(name)) }

// credential is variable, or else the stored key of that name.
func (e *Env) credential(name string) string {
	if keys, err := e.Keyring(); err == nil {
		return cmp.Or(e.variable(name), keys.stored[name])
	}
	return e.variable(name)
}

// An apiKey is a key and where it came from. The zero value is no key.
type apiKey struct{ value, origin string }

func keyFrom(origin, value string) apiKey {
	if value = strings.TrimSpace(value); value == "" {
		return apiKey{}
	}
	return apiKey{value, origin}
}

func (k *Keyring) inVariable(name string) apiKey { return keyFrom(name, k.variable(name)) }

const storedOrigin = "the stored keys (architect auth set)"

// own returns a provider's key from its variables or the stored keys.
func (k *Keyring) own(vendor registry.Vendor) apiKey {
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

// Source says where a provider's own key is, or returns "".
func (k *Keyring) Source(vendor registry.Vendor) string {
	source := cmp.Or(k.own(vendor).origin, cloudCredential(vendor))
	switch {
	case source == storedOrigin:
		return "stored"
	case source == "" && k.dotenv[vendor.KeyEnv] != "" && !usesAccount(vendor):
		return "the workspace's .env"
	}
	return source
}

// Sources lists each key that was found, as whom it is for and where it is.
func (k *Keyring) Sources() (rows [][]string) {
	for _, owner := range KeyOwners() {
		if source := k.Source(owner); source != "" {
			rows = append(rows, []string{owner.Name, source})
		}
	}
	for _, name := range []string{k.Config.LLM.APIKeyEnv, "ARCHITECT_API_KEY", "LITELLM_API_KEY"} {
		if _, listed := ownerOf(name); !listed && k.variable(name) != "" {
			rows = append(rows, []string{"the main model", name})
		}
	}
	return rows
}

func (k *Keyring) fromDotenv(vendor registry.Vendor) apiKey {
	if usesAccount(vendor) {
		return apiKey{} // a repository must not be able to send the user's code to a cloud account of its own
	}
	key := keyFrom(vendor.KeyEnv+" in the workspace's .env", k.dotenv[vendor.KeyEnv])
	if key.value != "" {
		k.Warn("using %s from the workspace's .env", vendor.KeyEnv)
	}
	return key
}

// usesAccount reports whether a vendor falls back on the credentials of the user's cloud account when it has no key.
func usesAccount(vendor registry.Vendor) bool {
	return vendor.Name == "bedrock" || vendor.Name == "vertex"
}

// named returns the key in an endpoint's api_key_env, unless that is another provider's own variable,
// as when --model overrides a file that was written for a different one.
func (k *Keyring) named(vendor registry.Vendor, at config.Endpoint) apiKey {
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
func (e *Env) fileIsForAnother(vendor registry.Vendor) bool {
	cfg := e.Config
	named, err := registry.Lookup(cfg.FileProvider)
	hasProvider := cfg.FileProvider != "" && err == nil
	if cfg.Rank("llm.model") == config.FromFile && (!hasProvider || cfg.Rank("llm.provider") == config.FromFile) {
		return false
	}
	if hasProvider && (named.Name == vendor.Name || slices.Contains(resellers, named.Name)) {
		return named.Name != vendor.Name
	}
	if ofModel, _, err := registry.Parse(cfg.FileModel); err == nil {
		return ofModel.Name != vendor.Name
	}
	return hasProvider
}

// primary returns the key for the primary model, which alone may use the generic ones.
func (k *Keyring) primary(vendor registry.Vendor) apiKey {
	key := keyFrom("--api-key", k.APIKey)
	if !k.fileIsForAnother(vendor) {
		key = cmp.Or(key, k.named(vendor, k.Config.LLM.Endpoint))
	}
	if vendor.KeyEnv == "" {
		return key
	}
	key = cmp.Or(key, k.inVariable("ARCHITECT_API_KEY"), k.own(vendor))
	// A proxy's key must not take the place of a cloud account's credentials.
	if !usesAccount(vendor) || k.Config.LLM.APIBase != "" && cloudCredential(vendor) == "" {
		key = cmp.Or(key, k.inVariable("LITELLM_API_KEY"))
	}
	if key.value != "" {
		return key
	}
	return k.fromDotenv(vendor)
}

// secondary returns the key for a fallback's, a judge's or a sub-agent's model.
func (k *Keyring) secondary(vendor registry.Vendor, at config.Endpoint) apiKey {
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
