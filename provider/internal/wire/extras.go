package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/guard/redact"
)

// useExtras checks the user's own effort, headers and body fields. It returns those that shape an answer, as text.
func (c *Client) useExtras() (setup string, err error) {
	if c.Effort, err = parseEffort(c.Effort); err != nil {
		return "", err
	}
	c.Effort = EffortWithin(c.Effort, c.Rules.LowestEffort, cmp.Or(c.Rules.HighestEffort, "max"))
	setup = c.Effort + string(c.ExtraBody)
	if len(c.ExtraBody) > 0 && asObject(c.ExtraBody) == nil {
		return "", errors.New("the extra body must be a JSON object")
	}
	for _, name := range slices.Sorted(maps.Keys(c.Headers)) {
		value := c.Headers.Get(name)
		if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r != '.' && portable(r) != r }) {
			return "", errors.New("a header's name may hold only letters, digits, dots, - and _")
		}
		if strings.ContainsFunc(value, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }) {
			return "", fmt.Errorf("the header %s holds a line break or another control character", name)
		}
		if redact.IsSecretVariable(name) {
			c.headerSecrets = append(c.headerSecrets, value[strings.LastIndexByte(value, ' ')+1:]) // without a scheme such as Bearer
		} else {
			setup += "\n" + name + ": " + value
		}
	}
	return setup, nil
}

func asObject(data []byte) (fields map[string]json.RawMessage) {
	_ = json.Unmarshal(data, &fields) // any other value leaves fields nil
	return fields
}

// merge lays extra over body as a JSON merge patch (RFC 7386): objects are merged, and null removes a field.
func merge(body, extra []byte) []byte {
	changes := asObject(extra)
	if changes == nil {
		return extra
	}
	fields := asObject(body)
	if fields == nil {
		fields = map[string]json.RawMessage{}
	}
	for name, value := range changes {
		if Present(value) {
			fields[name] = merge(fields[name], value)
		} else {
			delete(fields, name)
		}
	}
	merged, _ := Encode(fields) // its values were just decoded
	return merged
}

// Encode returns a request's body as JSON.
func Encode(body any) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(body)
	return encoded.Bytes(), err
}
