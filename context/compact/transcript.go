package compact

import (
	"fmt"
	"strings"

	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

const (
	argsShown  = 600  // bytes
	shortestIn = 2000 // bytes of each result that the summariser sees at least
)

// transcript writes messages out as plain text, which any model takes without the tools' definitions.
// To come near limit bytes it cuts the agent's steps, and never what the user wrote or an earlier summary.
func transcript(messages []provider.Message, limit int) string {
	share := max(shortestIn, limit/max(1, len(messages)))
	var words, steps []string // steps[i] comes before words[i]
	var pending strings.Builder
	wordBytes, stepBytes := 0, 0
	endSteps := func(said string) {
		words, steps = append(words, said), append(steps, pending.String())
		wordBytes, stepBytes = wordBytes+len(said), stepBytes+pending.Len()
		pending.Reset()
	}
	for _, message := range messages {
		if isUsers(message) || message.Origin == summaryOrigin {
			endSteps(fmt.Sprintf("[%s] %s\n", speaker(message), message.Text()))
			continue
		}
		for _, part := range message.Parts {
			pending.WriteString(line(speaker(message), part, share))
		}
	}
	endSteps("")

	room := max(limit-wordBytes, limit/6)
	var out strings.Builder
	for i, step := range steps {
		if stepBytes > room {
			step = strings.TrimSuffix(text.Ends(step, int(int64(len(step))*int64(room)/int64(stepBytes))), "\n") + "\n"
		}
		out.WriteString(step + words[i])
	}
	return out.String()
}

func speaker(message provider.Message) string {
	if message.Origin != "" {
		return message.Origin
	}
	return string(message.Role)
}

func line(speaker string, part tool.Part, share int) string {
	switch {
	case part.Call != nil:
		return fmt.Sprintf("[call] %s %s\n", part.Call.Name, text.Ends(string(part.Call.Args), argsShown))
	case part.Result != nil && part.Result.Failed:
		return fmt.Sprintf("[failed] %s\n", text.Ends(part.Result.Text(), share))
	case part.Result != nil:
		return fmt.Sprintf("[result] %s\n", text.Ends(part.Result.Text(), share))
	case part.Text != "":
		return fmt.Sprintf("[%s] %s\n", speaker, part.Text)
	}
	return ""
}
