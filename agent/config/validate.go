package config

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/go-playground/validator/v10"

	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/internal/globs"
	"github.com/architect-sdk/architect/internal/text"
)

const inlined = "^" // stands for an inlined struct in the validator's paths

// textRules are the checks on text that the validator lacks, by tag.
var textRules = map[string]func(string) error{
	"regexp": func(s string) error { _, err := regexp.Compile(s); return err },
	"glob":   func(s string) error { _, err := globs.Compile(s); return err },
	"host":   func(s string) error { return sandbox.CheckHosts(s) },
	"variable": func(s string) error {
		if strings.ContainsFunc(s, func(r rune) bool { return r != '_' && !isAlphanumeric(r) }) {
			// The value is not shown, as the likely mistake is a key in the place of its variable's name.
			return errors.New("must be the name of an environment variable, such as OPENAI_API_KEY, and not its value")
		}
		return nil
	},
}

func isAlphanumeric(r rune) bool {
	return r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z'
}

func (c *Config) validate() error {
	v := validator.New()
	v.RegisterTagNameFunc(func(field reflect.StructField) string { return cmp.Or(yamlName(field), inlined) })
	for tag, check := range textRules {
		valid := func(field validator.FieldLevel) bool {
			return field.Field().String() != "" && check(field.Field().String()) == nil
		}
		if err := v.RegisterValidation(tag, valid); err != nil {
			return err
		}
	}
	err := v.Struct(c)
	broken, ok := errors.AsType[validator.ValidationErrors](err)
	if !ok {
		return errors.Join(err, c.checkAgents(), c.checkAcrossKeys())
	}
	faults := make([]error, len(broken))
	for i, fault := range broken {
		key := strings.ReplaceAll(strings.TrimPrefix(fault.Namespace(), "Config."), "."+inlined, "")
		if rest, ok := strings.CutPrefix(key, "agents["); ok {
			key = "agents." + strings.Replace(rest, "]", "", 1)
		}
		faults[i] = c.Fault(key, "%s", explain(fault))
	}
	return errors.Join(faults...)
}

func explain(fault validator.FieldError) string {
	value := fmt.Sprint(fault.Value())
	tag, _, _ := strings.Cut(fault.Tag(), "|")
	if check, ok := textRules[tag]; ok {
		return cmp.Or(check(value), errors.New("must not be empty")).Error()
	}
	switch tag {
	case "oneof":
		return fmt.Sprintf("%q is not a valid value. %s", value, text.Suggest(value, strings.Fields(fault.Param())))
	case "min":
		return fmt.Sprintf("must be at least %s, not %s", fault.Param(), value)
	case "gt":
		return fmt.Sprintf("must be more than %s, not %s", fault.Param(), value)
	case "max":
		return fmt.Sprintf("must be at most %s, not %s", fault.Param(), value)
	case "http_url":
		return "must be a URL that starts with http:// or https://"
	case "required_without", "excluded_with":
		return "give either url or command"
	case "unique":
		return "has the same name twice"
	case "excludes":
		return "must be a host or host:port, not a URL"
	}
	return "must be set"
}

func (c *Config) checkAcrossKeys() error {
	var faults []error
	for i, fallback := range c.LLM.Fallbacks.List {
		if fallback.Model == "" {
			faults = append(faults, c.Fault(fmt.Sprintf("llm.fallbacks[%d].model", i), "must be set"))
		}
	}
	return errors.Join(faults...)
}

// checkRunnable reports settings that are valid one by one, but with which no run could succeed.
// Flags can mend them, so only commands that run an agent ask.
func (c *Config) checkRunnable() error {
	g := c.Guardrails
	canTest := c.CommandsOn()
	for _, gate := range g.QualityGates {
		canTest = canTest || gate.Required
	}
	if g.Enabled && g.RequireTestAfterEdit && !canTest {
		return c.Fault("guardrails.require_test_after_edit", "no test could run: pass --allow-commands, or add a required quality gate")
	}
	return nil
}
