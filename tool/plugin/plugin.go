// Package plugin makes tools of executables in any language.
//
// Run with the argument describe, a plugin prints its tools as JSON:
//
//	{"version": 1, "tools": [{"name": "greet", "description": "…", "schema": {…}, "read_only": true}]}
//
// Run with call NAME, it reads the arguments as JSON on standard input and prints the result. An exit code other than 0
// fails the call. A plugin is the user's own program: it runs outside any sandbox, with the user's environment.
package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/process"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
)

const (
	version      = 1
	describeTime = 5 * time.Second
	outputLimit  = 1 << 20
)

// Config says which plugins to load.
type Config struct {
	// Dir is a folder of plugins. It need not exist.
	Dir string
	// Paths names more plugins.
	Paths []string
	// Reserved lists the names of the agent's other tools, which no plugin may take.
	Reserved []string
	// Timeout bounds each call. It is a minute if zero. To describe itself a plugin has at most 5 seconds.
	Timeout time.Duration
}

// A Plugin is one executable, with its tools or the reason that it has none.
type Plugin struct {
	// Name is the file's name without its extension.
	Name  string
	Path  string
	Tools []tool.Tool
	Err   error
}

// Load asks the plugins for their tools, several at a time. It returns those of Dir by name and then those of Paths,
// broken ones included. No two tools have the same name.
func Load(ctx context.Context, config Config) []Plugin {
	var plugins []Plugin
	paths, err := filesIn(config.Dir)
	if err != nil {
		plugins = append(plugins, Plugin{Name: nameOf(config.Dir), Path: config.Dir, Err: err})
	}
	for _, path := range append(paths, config.Paths...) {
		abs, err := filepath.Abs(path) // a call runs in the workspace, and a bare name must not be looked up on PATH
		if !slices.ContainsFunc(plugins, func(p Plugin) bool { return p.Path == abs }) {
			plugins = append(plugins, Plugin{Name: nameOf(path), Path: abs, Err: err})
		}
	}
	var group errgroup.Group
	group.SetLimit(8)
	for i := range plugins {
		if p := &plugins[i]; p.Err == nil {
			group.Go(func() error {
				p.Tools, p.Err = describe(ctx, p.Path, cmp.Or(config.Timeout, time.Minute))
				return nil
			})
		}
	}
	_ = group.Wait()

	taken := slices.Clone(config.Reserved)
	for i := range plugins {
		p := &plugins[i]
		for _, t := range p.Tools {
			if name := t.Spec().Name; slices.Contains(taken, name) {
				p.Tools, p.Err = nil, fmt.Errorf("another tool is named %s: rename this one", name)
			}
		}
		for _, t := range p.Tools {
			taken = append(taken, t.Spec().Name)
		}
		if p.Err != nil {
			p.Err = fmt.Errorf("plugin %s: %w", p.Path, p.Err)
		}
	}
	return plugins
}

func nameOf(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// filesIn leaves out what people and editors keep beside their plugins.
func filesIn(dir string) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		name := entry.Name()
		aside := slices.Contains([]string{".md", ".txt", ".json", ".yaml", ".yml", ".toml", ".bak"}, strings.ToLower(filepath.Ext(name)))
		if !entry.IsDir() && !aside && name[0] != '.' && !strings.HasSuffix(name, "~") {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths, err
}

type description struct {
	Version int           `json:"version"`
	Tools   []declaration `json:"tools"`
}

type declaration struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	ReadOnly    bool   `json:"read_only"`
	// The schema also goes by the names that MCP and the providers give it.
	Schema     json.RawMessage `json:"schema"`
	MCP        json.RawMessage `json:"inputSchema"`
	Anthropic  json.RawMessage `json:"input_schema"`
	Parameters json.RawMessage `json:"parameters"`
}

func describe(ctx context.Context, path string, timeout time.Duration) (tools []tool.Tool, err error) {
	out, err := run(ctx, nil, host.Command{Args: []string{path, "describe"}, Dir: filepath.Dir(path)}, min(timeout, describeTime))
	if err != nil {
		return nil, err
	}
	out, _ = textfile.Decode([]byte(out)) // it replaces what it cannot decode
	if strings.HasPrefix(strings.TrimSpace(out), "[") {
		out = `{"tools":` + out + "}"
	}
	var d description
	switch err := json.Unmarshal([]byte(out), &d); {
	case d.Version > version:
		return nil, fmt.Errorf("it speaks version %d of the protocol, and this program only version %d: update architect", d.Version, version)
	case err != nil:
		return nil, fmt.Errorf(`describe must print {"tools": [...]} as JSON: %w`, err)
	case len(d.Tools) == 0:
		return nil, errors.New(`describe lists nothing under "tools"`)
	}
	for _, declared := range d.Tools {
		t := &executable{path: path, timeout: timeout, spec: tool.Spec{
			Name: declared.Name, Description: declared.Description, ReadOnly: declared.ReadOnly,
			// The URL keeps a dry run from calling it: a plugin would not see the overlay.
			Preview: func(context.Context, tool.Call) (tool.Effect, error) {
				return tool.Effect{Opaque: !declared.ReadOnly, URL: "plugin://" + nameOf(path)}, nil
			},
		}}
		if schema := cmp.Or(string(declared.Schema), string(declared.MCP), string(declared.Anthropic), string(declared.Parameters), "null"); schema != "null" {
			var top struct{ Type string }
			if json.Unmarshal([]byte(schema), &top) != nil || top.Type != "object" {
				return nil, fmt.Errorf(`tool %s: its schema needs "type": "object"`, declared.Name)
			}
			if t.spec.Schema, err = tool.ParseSchema([]byte(schema)); err != nil {
				return nil, fmt.Errorf("tool %s: %w", declared.Name, err)
			}
		}
		tools = append(tools, t)
	}
	if err := tool.Validate(tools...); err != nil {
		return nil, err
	}
	return tools, nil
}

type executable struct {
	path    string
	timeout time.Duration
	spec    tool.Spec
}

func (t *executable) Spec() tool.Spec { return t.spec }

func (t *executable) Call(ctx context.Context, call tool.Call) (tool.Result, error) {
	command := host.Command{Args: []string{t.path, "call", t.spec.Name}, Input: []byte(cmp.Or(string(call.Args), "{}") + "\n")}
	out, err := run(ctx, work.From(ctx), command, t.timeout)
	if err != nil {
		return tool.Result{}, err
	}
	return tool.Text(cmp.Or(strings.TrimRight(out, "\r\n"), "The tool printed nothing.")), nil
}

// run runs a plugin in a workspace, which may be nil.
func run(ctx context.Context, ws *work.Space, command host.Command, timeout time.Duration) (string, error) {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	stdout, stderr := &process.Output{MaxBytes: outputLimit}, &process.Output{MaxBytes: 2000}
	started := false
	switch code, err := ws.RunAsIs(limited, command, host.Streams{Output: stdout, Errors: stderr, Started: func() { started = true }}); {
	case err != nil && ctx.Err() == nil && limited.Err() != nil:
		return "", fmt.Errorf("%s did not finish in %v, and was stopped", command.Args[1], timeout)
	case errors.Is(err, fs.ErrPermission):
		return "", errors.New("it is not executable: run chmod +x on it")
	case err != nil && !started && ctx.Err() == nil:
		return "", fmt.Errorf("it cannot start (a script needs a #! line that names an installed program, LF line ends and no BOM): %w", err)
	case err != nil:
		return "", err
	case code != 0:
		return "", fmt.Errorf("%s exited with code %d: %s", command.Args[1], code, strings.TrimSpace(text.Ends(stdout.String(), 4000)+stderr.String()))
	}
	return stdout.String(), nil
}
