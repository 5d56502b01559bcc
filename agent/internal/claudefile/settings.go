// Package claudefile reads Claude Code's settings.json, and turns its rules and hooks into ours.
package claudefile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Settings are the parts of one file that matter here.
type Settings struct {
	// Name is what the user knows the file by.
	Name             string
	Deny, Ask, Allow []Rule
	Hooks            []Hook
	// Faults describes each restriction that does not hold here. Skipped lists the hooks that only watch, and do not run here.
	Faults, Skipped []string
}

// A list adds up the values of a key that is there twice, of which encoding/json would keep only the last.
// It takes a lone value for a list of one.
type list[T any] []T

func (l *list[T]) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("[")) && string(data) != "null" {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	var more []T
	err := json.Unmarshal(data, &more)
	*l = append(*l, more...)
	return err
}

// A section is an object whose keys are not fixed. Like a list, it loses nothing.
type section map[string]list[json.RawMessage]

func (s *section) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if start, _ := decoder.Token(); start != json.Delim('{') && start != nil { // the caller has checked the syntax
		return errors.New("permissions and hooks must each be an object, in { }")
	}
	if *s == nil {
		*s = section{}
	}
	for decoder.More() {
		token, _ := decoder.Token()
		key := strings.TrimSpace(fmt.Sprint(token))
		values := (*s)[key]
		if err := decoder.Decode(&values); err != nil {
			return err
		}
		(*s)[key] = values
	}
	return nil
}

// Parse reads a file's text. An error means that its restrictions are not known.
func Parse(name, content string) (*Settings, error) {
	s := &Settings{Name: name}
	if strings.TrimSpace(content) == "" {
		s.fault("it is empty, so it holds no rule")
		return s, nil
	}
	var file struct {
		Permissions, Hooks    section
		DisableAllHooks       bool
		Permission, Deny, Ask json.RawMessage // slips, which Claude Code ignores too
	}
	if err := json.Unmarshal([]byte(content), &file); err != nil {
		return nil, explain(name, content, err)
	}
	if file.Permission != nil || file.Deny != nil || file.Ask != nil {
		s.fault(`rules count only inside "permissions"`)
	}
	if file.DisableAllHooks {
		file.Hooks = nil
	}
	if err := errors.Join(s.readRules(file.Permissions), s.readHooks(file.Hooks)); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return s, nil
}

func explain(name, content string, err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + strings.Count(content[:min(int(syntax.Offset), len(content))], "\n")
		return fmt.Errorf("%s:%d: not valid JSON, which has no comments and no comma before ] or }: %w", name, line, err)
	}
	if _, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf(`%s: it must be an object such as {"permissions": {"deny": ["Read(./secrets/**)"]}}`, name)
	}
	return fmt.Errorf("%s: %w", name, err)
}

func (s *Settings) fault(format string, args ...any) {
	s.Faults = append(s.Faults, s.Name+": "+fmt.Sprintf(format, args...))
}

func (s *Settings) readRules(permissions section) error {
	lists := map[string]*[]Rule{"deny": &s.Deny, "ask": &s.Ask, "allow": &s.Allow}
	for _, key := range slices.Sorted(maps.Keys(permissions)) {
		rules := lists[strings.ToLower(key)]
		if rules == nil {
			if key != "defaultMode" && key != "additionalDirectories" && !strings.HasPrefix(key, "disable") && looksLikeRules(permissions[key]) {
				s.fault("permissions.%s is not known: use deny, ask or allow", key)
			}
			continue
		}
		for _, value := range permissions[key] {
			var source string
			if json.Unmarshal(value, &source) != nil {
				return fmt.Errorf(`permissions.%s must be a list of rules such as "Bash(git push *)"`, key)
			}
			rule, err := parseRule(source)
			switch {
			case err == nil:
				*rules = append(*rules, rule)
			case rules != &s.Allow:
				s.fault("the %s rule %q has no effect: %v", key, source, err)
			}
		}
	}
	return nil
}

func looksLikeRules(values []json.RawMessage) bool {
	return slices.ContainsFunc(values, func(value json.RawMessage) bool { return bytes.HasPrefix(value, []byte(`"`)) })
}
