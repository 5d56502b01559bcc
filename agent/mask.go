package agent

import (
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
