package chat

import (
	"context"
	"fmt"

	"github.com/architect-sdk/architect/agent/attach"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/search"
)

// withMentions returns a message with the files that it names, and their names. Typed is as in [attach.Mentions].
// A file that the person named and that does not attach stops the message, which goes back into the editor.
func (c *chat) withMentions(ctx context.Context, message tool.Part, typed string) (parts []tool.Part, names []string, err error) {
	_, hooks, _ := c.Config.Rules() // checked when the agent was made
	parts = []tool.Part{message}
	for _, m := range attach.Mentions(hook.With(c.Reading(ctx), hooks...), message.Text, typed) {
		if m.Err == nil {
			parts, names = append(parts, m.Parts...), append(names, m.Name)
			continue
		}
		why := fmt.Sprintf("%s was not attached: %s", m.Name, terminal.Clip(m.Err.Error(), terminal.FailureShown))
		if !m.Typed {
			c.Stderr.Warn("%s", why)
			continue
		}
		if c.screen != nil {
			c.screen.Draft(message.Text)
		}
		return nil, nil, fmt.Errorf("%s\nThe message was not sent. To send the name as text, put it in `backticks`", why)
	}
	return parts, names, nil
}

func (c *chat) showAttached(names []string) {
	for _, name := range names {
		if !c.Stderr.Quiet {
			c.Stderr.Line(terminal.Dim, "attached %s", name)
		}
	}
}

// pathsIn lists the files and folders that a search would cover, up to a limit. A folder's name ends in a slash.
func pathsIn(ctx context.Context) (paths []string) {
	const most = 50_000
	for path := range search.Paths(ctx) {
		paths = append(paths, path)
		if len(paths) == most {
			break
		}
	}
	return paths
}
