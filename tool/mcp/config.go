package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

type configEntry struct {
	Type, Command, URL, Cwd string
	Args                    []string
	Env, Headers            map[string]string
	Timeout                 float64 // milliseconds
	HeadersHelper           string
	Disabled                bool
	OAuth                   struct {
		ClientID     string
		CallbackPort int
	}
}

// ParseConfig reads the servers in the text of a .mcp.json file, by name. It replaces each ${NAME} and ${NAME:-default}
// with what getenv gives. A server that cannot be used is left out, and the error joins an [*Error] for each such.
//
// The file names programs to run and hosts to send variables to. Connect only if the user trusts it.
func ParseConfig(data []byte, getenv func(string) string) (servers []Server, err error) {
	var file struct{ MCPServers map[string]json.RawMessage }
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, nil
	}
	err = json.Unmarshal(data, &file)
	if fault, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d is not valid JSON: %w", 1+bytes.Count(data[:max(fault.Offset-1, 0)], []byte("\n")), err)
	}
	if err != nil || file.MCPServers == nil {
		return nil, errors.New(`it must hold an object with the servers under "mcpServers"`)
	}
	var faults []error
	for _, name := range slices.Sorted(maps.Keys(file.MCPServers)) {
		var entry configEntry
		err := json.Unmarshal(file.MCPServers[name], &entry)
		if fault, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("%s cannot be a JSON %s", cmp.Or(strings.ToLower(fault.Field), "it"), fault.Value)
		}
		var server Server
		if err == nil {
			server, err = entry.server(name, getenv)
		}
		switch {
		case entry.Disabled:
		case err != nil:
			faults = append(faults, &Error{name, err})
		default:
			servers = append(servers, server)
		}
	}
	return servers, errors.Join(faults...)
}

func (e configEntry) server(name string, getenv func(string) string) (Server, error) {
	kind := strings.ToLower(e.Type)
	if !slices.Contains([]string{"", "stdio", "http", "streamable-http", "streamablehttp", "sse"}, kind) {
		return Server{}, fmt.Errorf("its type is %q, and must be stdio, http or sse", e.Type)
	}
	if (e.URL == "") == (e.Command == "") {
		return Server{}, errors.New("give either a url or a command")
	}
	if e.HeadersHelper != "" {
		return Server{}, errors.New("headersHelper is not supported: use headers with ${NAME}")
	}
	var missing string
	required := func(template string) string {
		value, unset := expand(template, getenv)
		missing = cmp.Or(missing, unset)
		return value
	}
	s := Server{
		Name: name, URL: required(e.URL), SSE: kind == "sse", Command: required(e.Command), Dir: required(e.Cwd),
		Env: map[string]string{}, Headers: map[string]string{}, OAuth: OAuthClient{ID: e.OAuth.ClientID, CallbackPort: e.OAuth.CallbackPort},
	}
	if e.Timeout >= 1000 {
		s.Timeout = time.Duration(min(e.Timeout, 1e9)) * time.Millisecond
	}
	for _, arg := range e.Args {
		s.Args = append(s.Args, required(arg))
	}
	for _, header := range slices.Sorted(maps.Keys(e.Headers)) {
		s.Headers[header] = required(e.Headers[header])
	}
	for _, variable := range slices.Sorted(maps.Keys(e.Env)) {
		// Left out, it could make the server fall back on credentials with more rights than the file meant.
		s.Env[variable] = required(e.Env[variable])
	}
	if missing != "" {
		return s, fmt.Errorf("it needs the variable %s, which is not set", missing)
	}
	return s, nil
}

var references = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{(?:env:|input:[\w-]*|[A-Za-z_])\w*(?::-[^}]*)?\}`)
})

// expand also returns the first variable that has neither a value nor a default.
func expand(template string, getenv func(string) string) (expanded, unset string) {
	expanded = references().ReplaceAllStringFunc(template, func(reference string) string {
		name, fallback, hasFallback := strings.Cut(reference[2:len(reference)-1], ":-")
		name = strings.TrimPrefix(name, "env:") // as Cursor and VS Code write it
		value := getenv(name)
		if value == "" && !hasFallback {
			unset = cmp.Or(unset, name)
		}
		return cmp.Or(value, fallback)
	})
	return expanded, unset
}
