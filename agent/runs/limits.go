package runs

import (
	"slices"

	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/tool"
)

// These bound a session's log, in bytes. The session itself keeps what they leave out.
const (
	// Past largestLog, a session takes no new message, and its run logs no more pieces of text.
	largestLog = 256 << 20
	// largestProgress is for what one call passes to tool.Report.
	largestProgress = 1 << 20
	// largestPart is for one text, image or document in an event, and for a result's data.
	largestPart = 1 << 20
	// The content of changed files is logged up to these sizes. An approver needs it most.
	largestChanges       = 64 << 10
	largestPausedChanges = 2 << 20
)

// fit cuts an event down to the limits. It changes nothing that the event points to.
func fit(event hook.Event) hook.Event {
	event.Request = nil
	event.Text = text.Ends(event.Text, largestPart)
	if event.Kind == hook.ToolProgress {
		event.Call = &tool.Call{ID: event.Call.ID, Name: event.Call.Name, Args: []byte("{}")} // the call's start has its arguments
	}
	if event.Effect != nil {
		event.Effect = new(fitEffect(*event.Effect, largestChanges))
	}
	event.Waiting = slices.Clone(event.Waiting)
	for i := range event.Waiting {
		event.Waiting[i].Effect = fitEffect(event.Waiting[i].Effect, largestPausedChanges)
	}
	if event.Result != nil {
		event.Result = new(fitResult(*event.Result))
	}
	return event
}

func fitEffect(effect tool.Effect, room int) tool.Effect {
	effect.Changes = slices.Clone(effect.Changes)
	for i := range effect.Changes {
		change := &effect.Changes[i]
		size := len(change.Before) + len(change.After)
		if size > room {
			change.Before, change.After, change.Unread = nil, nil, true
		} else {
			room -= size
		}
	}
	return effect
}

func fitResult(result tool.Result) tool.Result {
	result.Parts = slices.Clone(result.Parts)
	for i, part := range result.Parts {
		if part.IsMedia() && sizeOf(part) > largestPart {
			part = tool.Part{Text: "[An image or a document is too large for the log.]"}
		}
		part.Text = text.Ends(part.Text, largestPart)
		result.Parts[i] = part
	}
	if len(result.Data) > largestPart {
		result.Data = []byte(`{"error":"the data is too large for the log"}`)
	}
	return result
}
