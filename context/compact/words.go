package compact

import (
	"slices"
	"strings"

	"github.com/architect-sdk/architect/provider"
)

// wordsLead starts the last part of a summary, which quotes the user.
const wordsLead = "\n\nWhat the user wrote before the current request, word for word and oldest first:"

func isUsers(m provider.Message) bool { return m.Role == provider.User && m.Origin == "" }

// quotes returns each of the user's messages as it stands in a summary, but for the last skip of them.
func quotes(history []provider.Message, skip int) (quoted []string) {
	for _, message := range history {
		if isUsers(message) {
			quoted = append(quoted, quote(message))
		}
	}
	return quoted[:max(0, len(quoted)-skip)]
}

func quote(message provider.Message) string {
	said := message.Text()
	if said == "" {
		said = "(an image)"
	}
	return "\n<user>" + said + "</user>"
}

// fitting returns the quotes that fit in so many tokens, in their order. The first message comes before all others,
// as it usually sets the task, and then the newest.
func fitting(quoted []string, tokens int) []string {
	left := tokens*bytesPerToken - len(wordsLead)
	kept := slices.Clone(quoted)
	for n := range kept {
		i := (len(kept) - n) % len(kept) // 0, then from the last down
		if len(kept[i]) <= left {
			left -= len(kept[i])
		} else {
			kept[i] = ""
		}
	}
	return slices.DeleteFunc(kept, func(q string) bool { return q == "" })
}

// wordsSection returns the part of a summary that holds the quotes.
func wordsSection(quoted []string) string {
	if len(quoted) == 0 {
		return ""
	}
	return wordsLead + strings.Join(quoted, "")
}

func tokensIn(text string) int { return len(text) / bytesPerToken }
