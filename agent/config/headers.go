package config

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/provider"
)

// extras returns the options for an endpoint's own headers and body fields.
func (c *Config) extras(at Endpoint) ([]provider.Option, error) {
	options := []provider.Option{provider.WithExtraBody([]byte(at.ExtraBody))}
	for _, name := range slices.Sorted(maps.Keys(at.Headers)) {
		value, err := c.expandHeader(name, at.Headers[name])
		if err != nil {
			return nil, err
		}
		options = append(options, provider.WithHeader(name, value))
	}
	return options, nil
}

// expandHeader replaces each ${NAME}. A value is hidden if the variable or the header is named like a secret.
func (c *Config) expandHeader(header, template string) (string, error) {
	var expanded strings.Builder
	for {
		before, rest, found := strings.Cut(template, "${")
		expanded.WriteString(before)
		if !found {
			return expanded.String(), nil
		}
		variable, after, closed := strings.Cut(rest, "}")
		if !closed {
			return "", invalidf("the header %s has a ${ without its }", header)
		}
		value := strings.TrimSpace(os.Getenv(variable))
		if value == "" {
			return "", invalidf("the header %s needs the variable %s, which is not set", header, variable)
		}
		if redact.IsSecretVariable(variable) || redact.IsSecretVariable(header) {
			c.addKey(value)
		}
		expanded.WriteString(value)
		template = after
	}
}
