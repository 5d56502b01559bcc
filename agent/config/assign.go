package config

import (
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/architect-sdk/architect/internal/text"
)

const maxValues = 100_000 // YAML aliases can make a small file stand for a huge tree

// An assigner lays decoded values over a Config. Files, variables and flags all pass through it,
// so a value means the same wherever it is written.
type assigner struct {
	config   *Config
	fromFile bool
	faults   []error
	visited  int
}

func (a *assigner) fault(key, format string, args ...any) {
	a.faults = append(a.faults, a.config.Fault(key, format, args...))
}

func (a *assigner) assign(to reflect.Value, key string, value any, isPath bool) {
	if a.visited++; a.visited == maxValues {
		a.fault(key, "the file expands to more than %d values", maxValues)
	}
	if value == nil || a.visited >= maxValues {
		return
	}
	if fallbacks, ok := reflect.TypeAssert[*Fallbacks](to.Addr()); ok {
		a.assignFallbacks(fallbacks, key, value)
		return
	}
	if object, ok := reflect.TypeAssert[*JSONObject](to.Addr()); ok {
		a.assignJSON(object, key, value)
		return
	}
	if network, ok := reflect.TypeAssert[*Network](to.Addr()); ok {
		a.assignNetwork(network, key, value)
		return
	}
	switch to.Kind() {
	case reflect.Pointer:
		to.Set(reflect.New(to.Type().Elem()))
		a.assign(to.Elem(), key, value, isPath)
	case reflect.Struct, reflect.Map:
		a.assignEntries(to, key, value)
	case reflect.Slice:
		items, ok := value.([]any)
		if !ok {
			a.fault(key, "must be a list, with each item after a dash or all in [ ]")
			return
		}
		to.Set(reflect.MakeSlice(to.Type(), len(items), len(items)))
		for i, item := range items {
			if d, ok := reflect.TypeAssert[interface{ setDefaults() }](to.Index(i).Addr()); ok {
				d.setDefaults()
			}
			a.assign(to.Index(i), fmt.Sprintf("%s[%d]", key, i), item, isPath)
		}
	default:
		a.assignScalar(to, key, value, isPath)
	}
}

func (a *assigner) assignFallbacks(to *Fallbacks, key string, value any) {
	if _, isList := value.([]any); isList {
		a.assign(reflect.ValueOf(&to.List).Elem(), key, value, false)
		return
	}
	word := strings.ToLower(fmt.Sprint(value))
	on, ok := parseBool(word)
	if !ok && word != "auto" {
		a.fault(key, "must be auto, or a list of {model, api_base, api_key_env}")
	}
	*to = Fallbacks{Auto: on || word == "auto"}
}

// assignNetwork also takes hosts with commas between them, as a flag gives them.
func (a *assigner) assignNetwork(to *Network, key string, value any) {
	*to = Network{}
	if kind := reflect.TypeOf(value).Kind(); kind == reflect.Slice || kind == reflect.Map {
		a.assign(reflect.ValueOf(&to.Hosts).Elem(), key, value, false)
	} else if on, ok := parseBool(fmt.Sprint(value)); ok {
		to.All = on
	} else {
		to.Hosts = strings.Split(fmt.Sprint(value), ",")
	}
}

func (a *assigner) assignEntries(to reflect.Value, key string, value any) {
	entries, ok := value.(map[string]any)
	if !ok {
		a.fault(key, "must hold keys and values, each on an indented line as in name: value")
		return
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if to.Kind() == reflect.Struct {
			a.assignField(to, join(key, name), name, entries[name])
			continue
		}
		if to.IsNil() {
			to.Set(reflect.MakeMap(to.Type()))
		}
		item := reflect.New(to.Type().Elem()).Elem()
		a.assign(item, join(key, name), entries[name], false)
		to.SetMapIndex(reflect.ValueOf(name), item)
	}
}

func (a *assigner) assignField(to reflect.Value, key, name string, value any) {
	var names []string
	for _, field := range reflect.VisibleFields(to.Type()) {
		tag := yamlName(field)
		if tag == "" || a.fromFile && field.Tag.Get("file") == "no" {
			continue
		}
		if tag == name {
			a.assignValue(to.FieldByIndex(field.Index), field, key, value)
			return
		}
		names = append(names, tag)
	}
	a.fault(key, "unknown key. %s", text.Suggest(name, names))
}

func (a *assigner) assignValue(to reflect.Value, field reflect.StructField, key string, value any) {
	if word, ok := value.(string); ok && strings.Contains(field.Tag.Get("validate"), "oneof=") {
		value = strings.ToLower(strings.TrimSpace(word))
	}
	a.assign(to, key, value, field.Tag.Get("path") == "yes")
}

func yamlName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
	if name == "-" {
		return ""
	}
	return name
}

func (a *assigner) assignScalar(to reflect.Value, key string, value any, isPath bool) {
	if kind := reflect.TypeOf(value).Kind(); kind == reflect.Map || kind == reflect.Slice {
		a.fault(key, "must be a single value; if it is text that starts with { or [, put it in quotes")
		return
	}
	word := fmt.Sprint(value)
	switch to.Kind() {
	case reflect.Bool:
		on, ok := parseBool(word)
		if !ok {
			a.fault(key, "must be true or false, not %q", word)
		}
		to.SetBool(on)
	case reflect.Int, reflect.Float64:
		number, err := strconv.ParseFloat(strings.TrimSpace(word), 64)
		switch {
		case err != nil || math.IsNaN(number) || math.Abs(number) > math.MaxInt32:
			a.fault(key, "must be a plain number of at most %d, with a point for decimals and no unit, not %q", math.MaxInt32, word)
		case to.Kind() == reflect.Float64:
			to.SetFloat(number)
		case number != math.Trunc(number):
			a.fault(key, "must be a whole number, not %s", word)
		default:
			to.SetInt(int64(number))
		}
	default:
		if isPath && word != "" && (key != "workspace.root" || !isAddress(word)) {
			if a.config.fromProject(key) && !filepath.IsAbs(word) && word[0] != '~' {
				word = filepath.Join(a.config.Project.dir, word)
			}
			var err error
			if word, err = absolute(word); err != nil {
				a.fault(key, "%v", err)
			}
		}
		to.SetString(word)
	}
}

func parseBool(word string) (on, ok bool) {
	switch strings.ToLower(strings.TrimSpace(word)) {
	case "true", "yes", "on", "1":
		return true, true
	case "false", "no", "off", "0":
		return false, true
	}
	return false, false
}
