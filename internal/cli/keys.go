package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/joho/godotenv"

	"github.com/architect-sdk/architect/internal/config"
	"github.com/architect-sdk/architect/provider/registry"
)

// A keyring finds the providers' keys.
type keyring struct {
	*app
	stored map[string]string // the home folder's secrets.env, by variable
	dotenv map[string]string // the workspace's .env, of which only providers' own variables are ever used
}

func (a *app) storedKeysFile() string { return filepath.Join(a.cfg.Home, "secrets.env") }

func (a *app) keyring() (*keyring, error) {
	if a.keys != nil {
		return a.keys, nil
	}
	stored, err := readEnvFile(a.storedKeysFile())
	if err != nil {
		return nil, usageError{err}
	}
	k := &keyring{app: a, stored: stored}
	dotenv := filepath.Join(a.cfg.Workspace.Root, ".env")
	if info, err := os.Lstat(dotenv); err == nil && info.Mode().IsRegular() {
		k.dotenv, _ = readEnvFile(dotenv) // the project's own file may be in any format
	}
	for _, vendor := range keyOwners() {
		k.variable(vendor.KeyEnv)
		a.secrets.add(k.dotenv[vendor.KeyEnv])
	}
	for _, key := range stored {
		a.secrets.add(key)
	}
	for _, name := range append(a.cfg.KeyVariables(), "ARCHITECT_API_KEY", "LITELLM_API_KEY") {
		k.variable(name)
	}
	a.keys = k
	return k, nil
}

func readEnvFile(path string) (map[string]string, error) {
	source, err := config.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return map[string]string{}, nil
	}
	if err != nil {
		return nil, err
	}
	if rest, ok := strings.CutPrefix(source, storedKeysHeader); ok && !strings.HasPrefix(rest, storedKeysFormat+"\n") {
		return nil, fmt.Errorf("%s was written by a newer version of architect", path)
	}
	values, err := godotenv.Unmarshal(source)
	if err != nil { // the library's message quotes the file
		return nil, fmt.Errorf("%s has a line that is not NAME=value", path)
	}
	return values, nil
}

// variable returns a key from the environment, and from then on hides it.
func (a *app) variable(name string) string { return a.secrets.add(os.Getenv(name)) }

// credential is variable, or else the stored key of that name.
func (a *app) credential(name string) string {
	if keys, err := a.keyring(); err == nil {
		return cmp.Or(a.variable(name), keys.stored[name])
	}
	return a.variable(name)
}

// own returns a provider's key from its variable or the stored keys, and says which.
func (k *keyring) own(vendor registry.Vendor) (key, source string) {
	if key = k.variable(vendor.KeyEnv); key != "" {
		return key, vendor.KeyEnv
	}
	if key = strings.TrimSpace(k.stored[vendor.KeyEnv]); key != "" {
		return key, "stored"
	}
	return "", ""
}

// source says where a provider's own key is, or returns "".
func (k *keyring) source(vendor registry.Vendor) string {
	_, source := k.own(vendor)
	if source == "" && k.dotenv[vendor.KeyEnv] != "" {
		return "the workspace's .env"
	}
	return source
}

func (k *keyring) fromDotenv(vendor registry.Vendor) string {
	key := strings.TrimSpace(k.dotenv[vendor.KeyEnv])
	if key != "" {
		k.stderr.warn("using %s from the workspace's .env", vendor.KeyEnv)
	}
	return key
}

// named returns the key in an endpoint's api_key_env, unless that is another provider's own variable,
// as when --model overrides a file that was written for a different one.
func (k *keyring) named(vendor registry.Vendor, at config.Endpoint) string {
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
func (a *app) fileIsForAnother(vendor registry.Vendor) bool {
	theirs, _, err := registry.Parse(a.cfg.FileModel)
	return err == nil && a.cfg.Rank("llm.model") > config.FromFile && theirs.Name != vendor.Name && a.cfg.LLM.Provider != vendor.Name
}

// primary returns the key for the primary model, which alone may use the generic ones.
func (k *keyring) primary(vendor registry.Vendor) string {
	key := k.keyFlag
	if !k.fileIsForAnother(vendor) {
		key = cmp.Or(key, k.named(vendor, k.cfg.LLM.Endpoint))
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
func (k *keyring) secondary(vendor registry.Vendor, at config.Endpoint) string {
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
