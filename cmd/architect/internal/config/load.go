package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"github.com/architect-sdk/architect/internal/textfile"
)

// A Setting is one value from a flag or a variable.
type Setting struct {
	Key, Value string
	Origin     string // such as "--model"
}

// Load reads file, or the home folder's config.yaml if file is "", and lays the environment and flags over it.
// It never looks in a workspace: a cloned repository must not be able to start a command or redirect a key.
func Load(file string, flags []Setting) (*Config, error) {
	home, err := absolute(cmp.Or(os.Getenv("ARCHITECT_HOME"), "~/.architect"))
	if err != nil {
		return nil, fmt.Errorf("%w: set ARCHITECT_HOME", err)
	}
	c := defaults(home)
	if c.File, err = absolute(cmp.Or(file, filepath.Join(home, "config.yaml"))); err != nil {
		return nil, err
	}
	source, err := textfile.ReadFile(c.File)
	switch {
	case file == "" && errors.Is(err, fs.ErrNotExist):
		c.File = ""
	case err != nil:
		return nil, fmt.Errorf("read the config file: %w", err)
	}

	faults := []error{c.decode(cmp.Or(file, c.File), source)}
	c.FileModel = c.LLM.Model
	settings, err := environment()
	faults = append(faults, err)
	for _, s := range settings {
		faults = append(faults, c.set(s, FromVariable))
	}
	for _, s := range flags {
		faults = append(faults, c.set(s, FromFlag))
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	return c, c.validate()
}

func defaults(home string) *Config {
	return &Config{
		Home: home, origins: map[string]string{}, ranks: map[string]Rank{},
		LLM:         LLM{Timeout: 300, Retries: 2, Stream: true, PromptCaching: true},
		Workspace:   Workspace{Root: "."},
		Logging:     Logging{Level: "human"},
		Indexer:     Indexer{Enabled: true, MaxFileSize: 1_000_000, UseCache: true},
		Context:     Context{MaxToolResultTokens: 8000, KeepRecentSteps: 4, ParallelTools: true, AutoCompact: true},
		Evaluation:  Evaluation{Mode: "off", MaxRetries: 2, ConfidenceThreshold: 0.8},
		MCP:         MCP{Enabled: true},
		Commands:    Commands{DefaultTimeout: 120, MaxOutputLines: 200, Sandbox: "auto"},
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

func (c *Config) decode(name, source string) error {
	if source == "" {
		return nil
	}
	file, err := parser.ParseBytes([]byte(source), 0)
	if err != nil {
		return syntaxFault(name, err)
	}
	var body ast.Node
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if body != nil {
			return fmt.Errorf("%s:%d: a second YAML document begins here, and a config file holds one", name, doc.Body.GetToken().Position.Line)
		}
		body = doc.Body
	}
	if body == nil {
		return nil
	}
	var tree any
	if err := yaml.NodeToValue(body, &tree); err != nil {
		return syntaxFault(name, err)
	}
	c.origins[""] = name
	c.locate(name, "", body)
	a := assigner{config: c, fromFile: true}
	a.assign(reflect.ValueOf(c).Elem(), "", tree, false)
	return errors.Join(a.faults...)
}

func syntaxFault(name string, err error) error {
	if fault, ok := errors.AsType[yaml.Error](err); ok && fault.GetToken() != nil {
		return fmt.Errorf("%s:%d: not valid YAML: %s", name, fault.GetToken().Position.Line, fault.GetMessage())
	}
	return fmt.Errorf("%s: not valid YAML: %w", name, err)
}

// locate notes the line of every key and list item.
func (c *Config) locate(file, key string, node ast.Node) {
	note := func(key string, at, value ast.Node) {
		c.origins[key] = fmt.Sprintf("%s:%d", file, at.GetToken().Position.Line)
		c.locate(file, key, value)
	}
	switch node := node.(type) {
	case *ast.AnchorNode:
		c.locate(file, key, node.Value)
	case *ast.MappingNode:
		for _, pair := range node.Values {
			note(join(key, pair.Key.GetToken().Value), pair.Key, pair.Value)
		}
	case *ast.SequenceNode:
		for i, item := range node.Values {
			note(fmt.Sprintf("%s[%d]", key, i), item, item)
		}
	}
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
	origin := c.origins[key]
	if c.Rank(key) > FromFile {
		return fmt.Errorf("%s: %s", origin, message)
	}
	for at := key; origin == "" && at != ""; {
		at = at[:max(strings.LastIndexAny(at, ".["), 0)]
		origin = c.origins[at]
	}
	return errors.New(strings.TrimPrefix(strings.Replace(origin+": "+key+": ", ": : ", ": ", 1)+message, ": "))
}

func join(key, name string) string {
	return strings.TrimPrefix(key+"."+name, ".")
}
