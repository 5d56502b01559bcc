package config

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/architect-sdk/architect/provider/registry"
)

// These are the keys that a later file cannot loosen. For any other, its value replaces the earlier one.
var (
	listsThatAddUp = []string{
		"guardrails.protected_files", "guardrails.sensitive_files", "guardrails.blocked_commands", "guardrails.code_rules",
		"commands.blocked_patterns", "indexer.exclude_dirs", "indexer.exclude_patterns",
	}
	lowestLimits       = []string{"guardrails.max_files_modified", "guardrails.max_lines_changed", "guardrails.max_commands_executed"}
	switchesThatStayOn = []string{"guardrails.require_test_after_edit", "commands.allowed_only"}
)

// A merger lays files over each other, and keeps track of where each value came from.
type merger struct {
	tree    mapping
	origins map[string]string
	from    *layer
}

// merge lays the files over c in order.
func (c *Config) merge(layers ...*layer) error {
	m := merger{tree: mapping{}, origins: c.origins}
	for _, m.from = range layers {
		m.tree = m.mappings("", m.tree, m.from.tree)
	}
	c.tree = m.tree
	return c.assignTree(m.tree)
}

func (m *merger) mappings(key string, earlier, later mapping) mapping {
	merged := mapping{} // a new one, as YAML aliases share theirs
	maps.Copy(merged, earlier)
	if isEndpoint(key) {
		for _, name := range outdated(earlier, later) {
			delete(merged, name)
			delete(m.origins, join(key, name))
		}
	}
	for name, value := range later {
		if value != nil {
			merged[name] = m.values(join(key, name), merged[name], value)
		}
	}
	return merged
}

func (m *merger) values(key string, earlier, later any) any {
	if section, ok := later.(mapping); ok {
		before, _ := earlier.(mapping)
		m.origins[key] = m.from.alone.origin(key)
		return m.mappings(key, before, section)
	}
	wasOn, _ := parseBool(fmt.Sprint(earlier))
	switch {
	case key == "mcp.servers":
		return m.lists(key, earlier, later, sameName)
	case slices.Contains(listsThatAddUp, key) || key == "guardrails.quality_gates" || strings.HasPrefix(key, "hooks."):
		return m.lists(key, earlier, later, reflect.DeepEqual)
	case slices.Contains(switchesThatStayOn, key) && wasOn, slices.Contains(lowestLimits, key) && isLower(number(earlier), number(later)):
		return earlier
	}
	m.note(key, key, later)
	return later
}

// lists appends the later items, but one that is the same as an earlier item takes its place.
func (m *merger) lists(key string, earlier, later any, same func(a, b any) bool) []any {
	before, _ := earlier.([]any)
	added, _ := later.([]any)
	items, replaced := slices.Clone(before), map[int]bool{}
	m.origins[key] = m.from.alone.origin(key)
	for i, item := range added {
		at := slices.IndexFunc(before, func(other any) bool { return same(other, item) })
		if at < 0 || replaced[at] {
			at, items = len(items), append(items, nil)
		}
		items[at], replaced[at] = item, true
		m.note(index(key, at), index(key, i), item)
	}
	return items
}

// note records the origin of a value and of all below it. In its own file the value has the key source.
func (m *merger) note(key, source string, value any) {
	m.origins[key] = m.from.alone.origin(source)
	switch value := value.(type) {
	case mapping:
		for name, inner := range value {
			m.note(join(key, name), join(source, name), inner)
		}
	case []any:
		for i, inner := range value {
			m.note(index(key, i), index(source, i), inner)
		}
	}
}

func index(key string, i int) string { return key + "[" + strconv.Itoa(i) + "]" }

func sameName(a, b any) bool {
	first, _ := a.(mapping)
	second, _ := b.(mapping)
	return word(first, "name") == word(second, "name")
}

func word(section mapping, name string) string {
	if section[name] == nil {
		return ""
	}
	return fmt.Sprint(section[name])
}

func number(value any) float64 {
	n, _ := strconv.ParseFloat(strings.TrimSpace(fmt.Sprint(value)), 64)
	return n
}

// isLower compares limits, of which 0 is none.
func isLower[T int | float64 | Seconds](limit, than T) bool {
	return limit > 0 && (than == 0 || limit < than)
}

func isEndpoint(key string) bool {
	return key == "llm" || key == "evaluation" || strings.HasPrefix(key, "agents.")
}

// outdated names the keys of an earlier endpoint that were written for another provider or server than the later one.
// Keeping them would send one's key to the other.
func outdated(earlier, later mapping) []string {
	ownToServer := []string{"api", "api_base", "api_key_env", "headers", "extra_body"}
	was, is := cmp.Or(vendorOf(earlier), "openai"), vendorOf(later)
	base, keyVariable := word(later, "api_base"), word(later, "api_key_env")
	switch {
	case is != "" && is != was:
		return append(ownToServer, "provider", "model")
	case base != "" && base != word(earlier, "api_base"):
		return ownToServer
	case base == "" && word(later, "model") != "" && keyVariable != "" && keyVariable != word(earlier, "api_key_env"):
		return ownToServer
	}
	return nil
}

func vendorOf(endpoint mapping) string {
	vendor, _, _ := registry.Parse(word(endpoint, "model")) // a name that is not known says nothing
	return cmp.Or(strings.ToLower(strings.TrimSpace(word(endpoint, "provider"))), vendor.Name)
}
