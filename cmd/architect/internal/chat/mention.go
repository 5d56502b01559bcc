package chat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/files"
	"github.com/architect-sdk/architect/tool/search"
)

const mostMentions = 20

var mention = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[\s(])@("(?:[^"\\\n]|\\.)+"|\S+)`) })

// withMentions returns a message with the files that it names as @path. A word that names no file, such as a
// decorator or a person, is just text.
func (c *chat) withMentions(ctx context.Context, message tool.Part) []tool.Part {
	parts := []tool.Part{message}
	var seen []string
	for _, match := range mention().FindAllStringSubmatch(message.Text, -1) {
		path, isFolder := c.mentioned(ctx, match[1])
		if path == "" || slices.Contains(seen, path) {
			continue
		}
		seen = append(seen, path)
		if len(seen) > mostMentions {
			c.Stderr.Warn("only the first %d files were attached", mostMentions)
			break
		}
		result, err := c.show(ctx, path, isFolder)
		if err != nil {
			c.Stderr.Warn("%s was not attached: %s", path, terminal.Clip(err.Error(), terminal.FailureShown))
			continue
		}
		parts = append(parts, tool.Part{Text: fmt.Sprintf("\n\n<attachment name=%q>\n%s\n</attachment>", path, strings.TrimSuffix(result.Text(), "\n")), Quoted: true})
		parts = append(parts, slices.DeleteFunc(result.Parts, func(part tool.Part) bool { return !part.IsMedia() })...)
		if !c.Stderr.Quiet {
			c.Stderr.Line(terminal.Dim, "attached %s", path)
		}
	}
	return parts
}

// mentioned finds the file that a word names, with or without the punctuation at its end. Path is "" if there is none.
// One that is out of bounds counts, so that the user learns why it is not attached.
func (c *chat) mentioned(ctx context.Context, word string) (path string, isFolder bool) {
	if unquoted, err := strconv.Unquote(word); err == nil {
		word = unquoted
	}
	ws := c.worker.Workspace
	for _, path := range []string{word, strings.TrimRight(word, `.,;:!?)'"。，、？！`)} {
		resolved, err := ws.Resolve(ctx, path)
		if errors.Is(err, fs.ErrPermission) {
			return path, false
		}
		if info, err := fs.Stat(ws.FS(ctx), resolved); err == nil && path != "" {
			return path, info.IsDir()
		}
	}
	return "", false
}

// show returns a file or a folder's listing as the model's own call would get it, under the same guardrails and hooks.
// A call that would need approval fails.
func (c *chat) show(ctx context.Context, path string, isFolder bool) (tool.Result, error) {
	const linesShown = 2000
	args := struct {
		Path  string `json:"path"`
		Limit int    `json:"limit,omitempty"`
	}{Path: path}
	reader := search.List()
	if !isFolder {
		reader, args.Limit = files.Read(), linesShown
	}
	encoded, _ := json.Marshal(args) // a string and a number
	_, hooks, _ := c.Config.Rules()  // checked when the agent was made
	result, err := agent.Call(hook.With(c.Reading(ctx), hooks...), reader, tool.Call{ID: "mention", Args: encoded})
	if err == nil && result.Failed {
		err = errors.New(result.Text())
	}
	return result, err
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
