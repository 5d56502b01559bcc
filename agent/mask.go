package agent

import (
	"encoding/json"
	"slices"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/provider"
)

// maskMessages returns messages itself if they hold no secret, and else a masked copy.
func maskMessages(secrets *redact.Masker, messages []provider.Message) []provider.Message {
	if secrets.Empty() {
		return messages
	}
	copied := false
	for i, message := range messages {
		if parts, changed := secrets.MaskParts(message.Parts); changed {
			if !copied {
				messages, copied = slices.Clone(messages), true
			}
			messages[i].Parts = parts
		}
	}
	return messages
}

// useSecrets masks what was said before the run began, and from now on all that enters the history.
// The caller holds s.mu.
func (s *Session) useSecrets(secrets *redact.Masker) {
	s.secrets = secrets
	if secrets.Empty() {
		return
	}
	s.messages, s.head.Queue = maskMessages(secrets, s.messages), maskMessages(secrets, s.head.Queue)
	if s.view != nil {
		s.view = maskMessages(secrets, s.view)
	}
}

// maskJSON masks the strings of an encoded session, which also holds the state of tools and middleware.
func maskJSON(secrets *redact.Masker, data []byte) []byte {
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
