package setup

import (
	"cmp"
	"os"
	"path/filepath"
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
		k.dotenv, _ = readEnvFile(dotenv) // the project's own file may be in any format
	}
	for _, vendor := range KeyOwners() {
		k.variable(vendor.KeyEnv)
		e.AddKey(k.dotenv[vendor.KeyEnv])
	}
	for _, key := range stored {
		e.AddKey(key)
	}
	for _, name := range append(e.Config.KeyVariables(), "ARCHITECT_API_KEY", "LITELLM_API_KEY") {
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

// own returns a provider's key from its variable or the stored keys, and says which.
func (k *Keyring) own(vendor registry.Vendor) (key, source string) {
	if key = k.variable(vendor.KeyEnv); key != "" {
		return key, vendor.KeyEnv
	}
	if key = strings.TrimSpace(k.stored[vendor.KeyEnv]); key != "" {
		return key, "stored"
	}
	return "", ""
}

// Source says where a provider's own key is, or returns "".
func (k *Keyring) Source(vendor registry.Vendor) string {
	_, source := k.own(vendor)
	if source == "" && k.dotenv[vendor.KeyEnv] != "" {
		return "the workspace's .env"
	}
	return source
}

func (k *Keyring) fromDotenv(vendor registry.Vendor) string {
	key := strings.TrimSpace(k.dotenv[vendor.KeyEnv])
	if key != "" {
		k.Warn("using %s from the workspace's .env", vendor.KeyEnv)
	}
	return key
}

// named returns the key in an endpoint's api_key_env, unless that is another provider's own variable,
// as when --model overrides a file that was written for a different one.
func (k *Keyring) named(vendor registry.Vendor, at config.Endpoint) string {
	compatible := vendor.Name == "openai" && !vendor.Hosts(at.APIBase)
	if owner, ok := ownerOf(at.APIKeyEnv); ok && owner.Name != vendor.Name && !compatible {
		return ""
	}
	return k.variable(at.APIKeyEnv)
}

func ownerOf(variable string) (registry.Vendor, bool) {
	for _, vendor := range registry.Vendors() {
		if variable != "" && vendor.KeyEnv == variable {
			return vendor, true
		}
	}
	return registry.Vendor{}, false
}

// fileIsForAnother reports whether a flag or a variable has replaced the file's model with another provider's.
func (e *Env) fileIsForAnother(vendor registry.Vendor) bool {
	theirs, _, err := registry.Parse(e.Config.FileModel)
	return err == nil && e.Config.Rank("llm.model") > config.FromFile && theirs.Name != vendor.Name && e.Config.LLM.Provider != vendor.Name
}

// primary returns the key for the primary model, which alone may use the generic ones.
func (k *Keyring) primary(vendor registry.Vendor) string {
	key := k.APIKey
	if !k.fileIsForAnother(vendor) {
		key = cmp.Or(key, k.named(vendor, k.Config.LLM.Endpoint))
	}
	if vendor.KeyEnv == "" {
		return key
	}
	own, _ := k.own(vendor)
	if key = cmp.Or(key, k.variable("ARCHITECT_API_KEY"), own, k.variable("LITELLM_API_KEY")); key != "" {
		return key
	}
	return k.fromDotenv(vendor)
}

// secondary returns the key for a fallback's, a judge's or a sub-agent's model.
func (k *Keyring) secondary(vendor registry.Vendor, at config.Endpoint) string {
	if key := k.named(vendor, at); key != "" {
		return key
	}
	if vendor.Name == "openai" && !vendor.Hosts(at.APIBase) {
		return "" // any compatible server goes by this name, and must not get OpenAI's key unasked
	}
	if key, _ := k.own(vendor); key != "" {
		return key
	}
	return k.fromDotenv(vendor)
}
