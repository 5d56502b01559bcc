package architect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/runinfo"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/unwrap"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
)

func briefersAmong(tools []Tool) (briefers []tool.Briefer) {
	for _, t := range tools {
		if briefer, ok := unwrap.As[tool.Briefer](t); ok {
			briefers = append(briefers, briefer)
		}
	}
	return briefers
}

var (
	// startKey holds the facts that change by themselves. They are found once for a session, so that its prompt stays the same.
	startKey = tool.Key[string]{Name: "architect.start"}
	// unlistedKey says that those lack the uncommitted work, as no agent that could harm it has had the session yet.
	unlistedKey = tool.Key[bool]{Name: "architect.unlisted"}
)

// surroundings tells the model where it works, what its tools have to say, and then the project's tree, which may be nil.
func surroundings(briefers []tool.Briefer, readOnly bool, tree agent.Prompt) agent.Prompt {
	if tree == nil {
		tree = fixed("")
	}
	return func(ctx context.Context) (string, error) {
		// Each of these two goes through the whole workspace, so they do that together.
		var lines []string
		var startErr error
		var starting sync.WaitGroup
		defer starting.Wait() // the tree may be the user's own, and panic
		if ws := work.From(ctx); ws != nil {
			starting.Go(func() {
				var start string
				start, startErr = startOf(ctx, ws, readOnly)
				lines = append(lines, fmt.Sprintf("Workspace: %s (%s/%s). %s", ws.Dir(), ws.Info().OS, ws.Info().Arch, start))
			})
		}
		layout, treeErr := tree(ctx)
		starting.Wait()
		if err := cmp.Or(startErr, treeErr); err != nil {
			return "", err
		}
		for _, briefer := range briefers {
			briefing, err := briefer.Brief(ctx)
			if err != nil {
				return "", err
			}
			if briefing.Standing != "" {
				lines = append(lines, briefing.Standing)
			}
			if session := agent.Current(ctx); session != nil && briefing.News != "" {
				session.Note("tool", briefing.News)
			}
		}
		lines = append(lines, whoApproves(ctx), "", strings.TrimSpace(layout))
		return strings.Join(lines, "\n"), nil
	}
}

func whoApproves(ctx context.Context) string {
	if runinfo.Unattended(ctx) {
		return "Nobody is there to answer or approve."
	}
	return "The user can approve a call that needs it."
}

// startOf says how the workspace stood when the session began. Git must look at every file to list the uncommitted
// work, so that waits for an agent that can change files.
func startOf(ctx context.Context, ws *work.Space, readOnly bool) (string, error) {
	start, startErr := tool.Get(ctx, startKey)
	unlisted, unlistedErr := tool.Get(ctx, unlistedKey)
	if err := cmp.Or(startErr, unlistedErr); err != nil {
		return "", err
	}
	if start != "" && (readOnly || !unlisted) {
		return start, nil
	}
	if start == "" {
		start, unlisted = describeStart(ctx, ws)
	}
	if unlisted && !readOnly {
		start += describeUncommitted(ctx, ws)
		unlisted = false
	}
	return start, cmp.Or(
		tool.Update(ctx, startKey, func(held *string) { *held = start }),
		tool.Update(ctx, unlistedKey, func(held *bool) { *held = unlisted }),
	)
}

func describeStart(ctx context.Context, ws *work.Space) (start string, inRepository bool) {
	start = "This session began on " + time.Now().Format(time.DateOnly)
	facts, _ := ws.Host().Facts(ctx, host.WantBranch|host.WantHead) // the model can do without it
	if facts.Branch != "" {
		start += fmt.Sprintf(", on git branch %q", facts.Branch)
	}
	return start + ".", facts.Head != host.Head{}
}

// describeUncommitted lists the work that is not committed, so that the model does not take the user's for its own.
func describeUncommitted(ctx context.Context, ws *work.Space) string {
	const mostListed, patience = 20, 3 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	status, err := ws.Status(ctx, ".", ".")
	if err != nil { // the model can ask git itself
		return ""
	}
	var listed []string
	more := 0
	for _, line := range status {
		state, name := line.Code, line.Path
		if prefix := ws.Info().Prefix; prefix != "" { // git's paths start at the top of the repository
			name = strings.TrimPrefix(name, path.Clean(prefix)+"/")
		}
		switch {
		case name == "":
		case len(listed) == mostListed:
			more++
		case !ws.Hidden(ctx, path.Clean(name)):
			listed = append(listed, fmt.Sprintf("%s %q", state, text.Head(name, 200)))
		}
	}
	if len(listed) == 0 {
		return ""
	}
	if more > 0 {
		listed = append(listed, fmt.Sprintf("and %d more", more))
	}
	return "\nThese uncommitted changes were there before you, as git status shows them: " + strings.Join(listed, ", ") +
		". Keep them: change them only as far as the task needs."
}

// refuse is the approver of an unattended agent.
func refuse(_ context.Context, _ guard.Action, why guard.Verdict) error {
	return errors.New(why.String() + ". That needs the user's approval, and nobody is there to give it. Do what you can without it, and say what is left")
}
