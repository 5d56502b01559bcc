package compact

import (
	"context"
	"fmt"
	"strings"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/tool"
)

// remindersLead starts the part of a summary that no model wrote, so that none can forget it.
const remindersLead = "\n\nThe state when this summary was made:"

// reminders returns that part, in at most so many tokens: what the tools have asked for with [tool.Remind], and the changed files.
func reminders(ctx context.Context, s *agent.Session, tokens int) string {
	const mostFiles = 60
	texts := tool.Reminders(ctx)
	if files := s.FilesChanged(); len(files) > 0 {
		list := text.Line(strings.Join(files[:min(len(files), mostFiles)], ", "))
		if len(files) > mostFiles {
			list += fmt.Sprintf(", and %d more", len(files)-mostFiles)
		}
		texts = append(texts, "Files changed in this session: "+list)
	}
	room := tokens*bytesPerToken - len(remindersLead)
	if len(texts) == 0 || room < len(texts)*2*markerRoom {
		return ""
	}
	if len(strings.Join(texts, "\n")) > room {
		for i := range texts {
			texts[i] = text.Ends(texts[i], room/len(texts)-markerRoom)
		}
	}
	return remindersLead + "\n" + strings.Join(texts, "\n")
}
