// Package hide masks secrets in values that are about to be stored or shown.
package hide

import (
	"encoding/json"
	"slices"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/mask"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/tool"
)

// Effect returns a copy of an effect, with the content of its files masked.
func Effect(secrets *redact.Masker, effect tool.Effect) tool.Effect {
	masked := func(content []byte) []byte {
		text := string(textfile.ToUTF8(content))
		if hidden := secrets.Mask(text); hidden != text {
			return textfile.EncodeLike(content, []byte(hidden))
		}
		return content
	}
	effect.Changes = slices.Clone(effect.Changes)
	for i := 0; i < len(effect.Changes) && !secrets.Empty(); i++ {
		change := &effect.Changes[i]
		change.Before, change.After = masked(change.Before), masked(change.After)
	}
	return effect
}

// Session is like [JSON], for a session that will be loaded again. It leaves those values from the workspace that could
// be ordinary words. A call that waits may hold one by chance, as in DB_PASSWORD=postgres, and must run as it was written.
// The text of messages has had them masked already.
func Session(secrets *redact.Masker, data []byte) []byte {
	return JSON((*redact.Masker)((*mask.Masker)(secrets).WithoutWords()), data)
}

// JSON masks the strings in data, which must be valid JSON.
func JSON(secrets *redact.Masker, data []byte) []byte {
	if secrets.Empty() {
		return data
	}
	var masked []byte
	copied := 0
	for i := 0; i < len(data); i++ {
		if data[i] != '"' {
			continue
		}
		start := i
		for i++; data[i] != '"'; i++ {
			if data[i] == '\\' {
				i++
			}
		}
		var value string
		if i-start < 7 || json.Unmarshal(data[start:i+1], &value) != nil {
			continue
		}
		if hidden := secrets.Mask(value); hidden != value {
			quoted, _ := json.Marshal(hidden) // a string always encodes
			masked, copied = append(append(masked, data[copied:start]...), quoted...), i+1
		}
	}
	if masked == nil {
		return data
	}
	return append(masked, data[copied:]...)
}
