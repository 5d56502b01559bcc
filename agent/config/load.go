package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/textfile"
)

// A Setting is one value, as from a flag. Its Key is as in the file, such as "llm.model".
type Setting struct {
	Key, Value string
	Origin     string // such as "--model"
}

// Sources are what a configuration is made from, besides the usual files and variables. Any field may be empty.
type Sources struct {
	// Home is the folder for the user's own config and all that is stored. If empty, it is ARCHITECT_HOME or ~/.architect.
	Home string
	// Files are more config files, which are trusted. A later one wins.
	Files []string
	// Settings win over every file and variable, as flags do.
	Settings []Setting
	// APIKey is the main model's key.
	APIKey string
	// Secrets is told of every key that is read.
	Secrets *redact.Masker
	// Warn is told of each fault that does not stop the work.
	Warn func(message string)
	// StartedIn is the folder in which the MCP servers of the user's own files start. If empty, that is the current one.
	StartedIn string
	// OtherProjects says that the agent will work in other folders, as on the tasks of a suite. The gates and hooks
	// that the workspace brings are then left out.
	OtherProjects bool
	// OwnFiles are as in [workspace.WithOwnFiles].
	OwnFiles []fs.FileInfo
}

// Load reads the home folder's config.yaml, the project's file and then the sources' files, and lays the environment
// and the sources' settings over them. Until the project's file is trusted only its restrictions count: a cloned
// repository must not be able to start a command or redirect a key.
func Load(ctx context.Context, sources Sources) (*Config, error) {
	if sources.Secrets == nil {
		sources.Secrets = redact.New()
	}
	sources.Secrets.AddKey(sources.APIKey)
	c, err := load(ctx, sources)
	if err != nil && c != nil {
		c.Close()
	}
	if err != nil {
		return nil, invalid{err}
	}
	return c, nil
}

func load(ctx context.Context, sources Sources) (*Config, error) {
	flags := sources.Settings
	home, err := absolute(cmp.Or(sources.Home, os.Getenv("ARCHITECT_HOME"), "~/.architect"))
	if err != nil {
		return nil, fmt.Errorf("%w: set ARCHITECT_HOME", err)
	}
	c := defaults(home)
	c.sources, c.shared = sources, &shared{}
	layers, filesErr := c.readFiles(sources.Files)
	variables, variablesErr := environment()

	// The user's own settings say where the workspace is, and so where the project's file is.
	own := defaults(home)
	if err := errors.Join(filesErr, variablesErr, own.merge(layers...), own.override(variables, flags)); err != nil {
		return nil, err
	}
	base := defaults(home)
	if err := base.merge(layers[0]); err != nil {
		return nil, err
	}
	projects, err := c.readWorkspace(ctx, own, base)
	if err != nil {
		return c, err
	}
	layers = slices.Insert(layers, 1, projects...)
	if err := errors.Join(c.merge(layers...), c.override(variables, flags)); err != nil {
		return c, err
	}
	c.shared.keys, c.shared.keysErr = c.readKeys()
	return c, c.validate()
}

// HomeFile returns the path of the user's own config file, which need not exist.
func (c *Config) HomeFile() string { return filepath.Join(c.Home, "config.yaml") }

// readFiles returns the home file, which may be empty, and then the named ones.
func (c *Config) readFiles(named []string) (layers []*layer, err error) {
	var faults []error
	for i, name := range append([]string{c.HomeFile()}, named...) {
		if name == "" {
			continue
		}
		path, err := absolute(name)
		if err != nil {
			return nil, err
		}
		source, err := textfile.ReadFile(path)
		switch {
		case i == 0 && (errors.Is(err, fs.ErrNotExist) || !isFolder(c.Home)):
		case err != nil:
			faults = append(faults, fmt.Errorf("read the config file: %w", err))
		case i > 0 && sameFile(path, c.HomeFile()):
			continue
		default:
			c.Files = append(c.Files, path)
		}
		l, err := parseLayer(name, source)
		layers, faults = append(layers, l), append(faults, err)
	}
	return layers, errors.Join(faults...)
}

func (c *Config) override(variables, flags []Setting) error {
	c.fileModel, c.fileProvider, c.settings = c.LLM.Model, c.LLM.Provider, slices.Concat(variables, flags)
	var faults []error
	for _, s := range variables {
		faults = append(faults, c.set(s, FromVariable))
	}
	for _, s := range flags {
		faults = append(faults, c.set(s, FromFlag))
	}
	return errors.Join(faults...)
}

func defaults(home string) *Config {
	return &Config{
		Home: home, origins: map[string]string{}, ranks: map[string]Rank{},
		LLM:         LLM{Timeout: 300, Retries: 2, Stream: true, PromptCaching: true, CacheLifetime: "auto"},
		Workspace:   Workspace{Root: "."},
		Logging:     Logging{Level: "human"},
		Indexer:     Indexer{Enabled: true, MaxFileSize: 1_000_000, UseCache: true},
		Context:     Context{MaxToolResultTokens: 8000, KeepRecentSteps: usualKeep, ParallelTools: true, AutoCompact: true, CompactEarly: true},
		Evaluation:  Evaluation{Mode: "off", MaxRetries: 2, ConfidenceThreshold: 0.8},
		MCP:         MCP{Enabled: true},
		Commands:    Commands{DefaultTimeout: 120, Sandbox: "auto", ForwardPorts: true},
		Costs:       Costs{Enabled: true},
		Cache:       Cache{Dir: filepath.Join(home, "cache"), TTLHours: 24},
		Guardrails:  Guardrails{Enabled: true},
		Skills:      Skills{AutoDiscover: true, InjectByGlob: true},
		Memory:      Memory{AutoDetectCorrections: true},
		Web:         Web{SearchBackend: "duckduckgo"},
		Plugins:     Plugins{Enabled: true},
		Checkpoints: Checkpoints{Enabled: true},
		Sessions:    Sessions{Save: true, Dir: filepath.Join(home, "sessions")},
		Run:         Run{Agent: "build", ScheduleFile: filepath.Join(home, "schedules.json"), KeysFile: filepath.Join(home, "keys.json")},
	}
}

func absolute(path string) (string, error) {
	if path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/") {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		path = home + path[1:]
	}
	return filepath.Abs(path)
}

func (c *Config) set(s Setting, rank Rank) error {
	var tree any = s.Value
	for rest := s.Key; rest != ""; {
		i := strings.LastIndexByte(rest, '.')
		tree, rest = map[string]any{rest[i+1:]: tree}, rest[:max(i, 0)]
	}
	c.origins[s.Key], c.ranks[s.Key] = s.Origin, rank
	a := assigner{config: c}
	a.assign(reflect.ValueOf(c).Elem(), "", tree, false)
	return errors.Join(a.faults...)
}

// Rank is the precedence of the place that a value came from.
type Rank int

// The ranks.
const (
	FromFile Rank = iota // or the default
	FromVariable
	FromFlag
)

// Rank says where a key's value came from.
func (c *Config) Rank(key string) Rank { return c.ranks[key] }

// IsSet reports whether a file, a variable or a flag gave the key a value.
func (c *Config) IsSet(key string) bool { return c.origins[key] != "" }

// Fault returns an error about a key, which says where its value came from.
func (c *Config) Fault(key, format string, args ...any) error {
	message := fmt.Sprintf(format, args...)
	origin := c.origin(key)
	if c.Rank(key) > FromFile {
		return invalidf("%s: %s", origin, message)
	}
	return invalidf("%s", strings.TrimPrefix(strings.Replace(origin+": "+key+": ", ": : ", ": ", 1)+message, ": "))
}

// origin returns where a key was set, or else the nearest key above it.
func (c *Config) origin(key string) string {
	for c.origins[key] == "" && key != "" {
		key = key[:max(strings.LastIndexAny(key, ".["), 0)]
	}
	return c.origins[key]
}

func join(key, name string) string {
	return strings.TrimPrefix(key+"."+name, ".")
}
