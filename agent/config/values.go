package config

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// Values lists all that a file, a variable or a flag has set, by key, without the parts that may be a secret.
func (c *Config) Values() []Setting {
	values := c.flatten("", c.tree)
	for _, s := range c.settings {
		values = slices.DeleteFunc(values, func(v Setting) bool { return v.Key == s.Key || strings.HasPrefix(v.Key, s.Key+"[") })
		values = append(values, s)
	}
	for i, v := range values {
		values[i].Value = withoutSecrets(v)
	}
	slices.SortStableFunc(values, func(a, b Setting) int {
		first, _, _ := strings.Cut(a.Key, "[") // so that a list keeps its order
		second, _, _ := strings.Cut(b.Key, "[")
		return strings.Compare(first, second)
	})
	return values
}

func withoutSecrets(v Setting) string {
	if slices.ContainsFunc([]string{".headers.", ".env.", ".args[", ".extra_body."}, func(part string) bool { return strings.Contains(v.Key, part) }) {
		return "(not shown)"
	}
	at, err := url.Parse(v.Value)
	if err != nil || at.Host == "" {
		return v.Value
	}
	if strings.HasPrefix(v.Key, "mcp.") { // hosted servers take their key in the path too
		at.Path = ""
	}
	return (&url.URL{Scheme: at.Scheme, Host: at.Host, Path: at.Path}).String()
}

func (c *Config) flatten(key string, tree any) (values []Setting) {
	switch tree := tree.(type) {
	case nil:
	case mapping:
		for _, name := range slices.Sorted(maps.Keys(tree)) {
			values = append(values, c.flatten(join(key, name), tree[name])...)
		}
		if len(tree) == 0 && strings.HasPrefix(key, "agents.") {
			values = []Setting{{key, "{}", c.origin(key)}}
		}
	case []any:
		for i, item := range tree {
			values = append(values, c.flatten(index(key, i), item)...)
		}
		if len(tree) == 0 {
			values = []Setting{{key, "[]", c.origin(key)}}
		}
	default:
		values = []Setting{{key, fmt.Sprint(tree), c.origin(key)}}
	}
	return values
}
