package acp

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"
	"strings"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/tool"
)

const (
	outputShown  = 16 << 10 // bytes of a call's output
	largestDiff  = 1 << 20  // bytes of a file, before and after together
	mostFiles    = 50
	subjectShown = 200 // bytes
)

// startOf announces a call. Effect is nil for one from the history.
func startOf(id protocol.ToolCallId, call *tool.Call, effect *tool.Effect) protocol.SessionUpdate {
	return protocol.StartToolCall(id, titleOf(call), protocol.WithStartKind(kindOf(call, effect)),
		protocol.WithStartStatus(protocol.ToolCallStatusPending), protocol.WithStartRawInput(call.Args))
}

func titleOf(call *tool.Call) string {
	return strings.TrimSpace(call.Name + " " + text.Head(text.Line(call.Subject()), subjectShown))
}

func kindOf(call *tool.Call, effect *tool.Effect) protocol.ToolKind {
	switch {
	case slices.Contains([]string{"grep", "search_code", "find_files"}, call.Name):
		return protocol.ToolKindSearch
	case effect == nil:
	case effect.Command != nil:
		return protocol.ToolKindExecute
	case len(effect.Changes) == 1 && effect.Changes[0].Op == tool.Delete:
		return protocol.ToolKindDelete
	case len(effect.Changes) > 0:
		return protocol.ToolKindEdit
	case effect.URL != "":
		return protocol.ToolKindFetch
	case len(effect.Reads) > 0:
		return protocol.ToolKindRead
	}
	return protocol.ToolKindOther
}

func statusOf(result *tool.Result) protocol.ToolCallStatus {
	if result.Failed {
		return protocol.ToolCallStatusFailed
	}
	return protocol.ToolCallStatusCompleted
}

// fenced shows output as a block of code, since editors read content as Markdown.
func fenced(output string) []protocol.ToolCallContent {
	return fencedWhole(text.Ends(output, outputShown))
}

// fencedWhole cuts nothing, as a person must see all that they approve.
func fencedWhole(output string) []protocol.ToolCallContent {
	if output = strings.TrimRight(text.Printable(output), "\n"); output == "" {
		return []protocol.ToolCallContent{}
	}
	fence := "```"
	for strings.Contains(output, fence) {
		fence += "`"
	}
	return []protocol.ToolCallContent{protocol.ToolContent(protocol.TextBlock(fence + "\n" + output + "\n" + fence))}
}

func (c *conversation) absolute(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(c.dir, filepath.FromSlash(name))
}

// locations returns the files that a call touches, each change with its first line that differs.
func (c *conversation) locations(effect *tool.Effect) []protocol.ToolCallLocation {
	places := []protocol.ToolCallLocation{}
	for _, change := range effect.Changes {
		same := 0
		for same < min(len(change.Before), len(change.After)) && change.Before[same] == change.After[same] {
			same++
		}
		line := int64(bytes.Count(change.After[:same], []byte("\n")) + 1)
		places = append(places, protocol.ToolCallLocation{Path: c.absolute(change.Path), Line: &line})
	}
	for _, name := range effect.Reads {
		if len(effect.Changes) == 0 && name != "." {
			places = append(places, protocol.ToolCallLocation{Path: c.absolute(name)})
		}
	}
	return places[:min(len(places), mostFiles)]
}

func (c *conversation) diffs(ctx context.Context, changes []tool.Change) []protocol.ToolCallContent {
	shown, mask := []protocol.ToolCallContent{}, redact.From(ctx).Mask
	var others []string
	for _, change := range changes {
		before, err := textfile.Decode(change.Before)
		after, afterErr := textfile.Decode(change.After)
		switch {
		case change.Unread, err != nil, afterErr != nil, textfile.IsBinary(change.Before), textfile.IsBinary(change.After),
			len(before)+len(after) > largestDiff, len(shown) == mostFiles:
			others = append(others, string(change.Op)+" "+change.Path)
		case change.Op == tool.Create:
			shown = append(shown, protocol.ToolDiffContent(c.absolute(change.Path), mask(after)))
		default:
			shown = append(shown, protocol.ToolDiffContent(c.absolute(change.Path), mask(after), mask(before)))
		}
	}
	return append(shown, fenced(strings.Join(others, "\n"))...)
}
