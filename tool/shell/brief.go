package shell

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/architect-sdk/architect/eval/toolchain"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/buildtools"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
)

// Brief implements [tool.Briefer]. It fails in the autonomous mode with [ErrUnconfined].
func (s *Shell) Brief(ctx context.Context) (tool.Briefing, error) {
	can, err := s.abilities(ctx)
	if err != nil {
		return tool.Briefing{}, err
	}
	if guard.IsAutonomous(ctx) && !can.Confines {
		return tool.Briefing{}, errSandboxOff
	}
	if why := unprotected(ctx, can); why != "" {
		return tool.Briefing{}, fmt.Errorf("%w: %s", ErrUnconfined, why)
	}
	s.share(ctx)
	briefing := tool.Briefing{News: s.lostJobs(ctx), Standing: can.About}
	ws := work.From(ctx)
	if ws == nil || can.About == "" { // a runner that says nothing of itself may not have the host's toolchains
		return briefing, nil
	}
	facts, err := ws.Host().Facts(ctx, host.WantTools)
	if len(facts.Tools) > 0 {
		briefing.Standing = "Installed: " + strings.Join(facts.Tools, ", ") + ".\n" + describeProject(ctx, ws, facts.Tools) + briefing.Standing
	}
	if why := shortfall(can, unhidden(ctx, can)); why != "" {
		briefing.Standing += "\nA command that does more than read needs approval, as " + why + "."
		if guard.IsAutonomous(ctx) { // the user expects no questions, and may not be there to see one
			hook.Warn(ctx, "builds and tests need approval, as %s", why)
		}
	}
	if can.Confines && ws.Info().Prefix != "" {
		briefing.Standing += subfolderNote
	}
	return briefing, err
}

// subfolderNote warns of the git commands that would stop halfway, as they write to the whole checkout.
const subfolderNote = "\nThe workspace is a folder of a larger git checkout, and the rest of that cannot be changed. " +
	"So add `-- .` to git stash and git commit, and do not check out other commits."

// projectKey keeps a session's first description, so that its prompt stays the same when the agent adds a build file.
var projectKey = tool.Key[*string]{Name: "shell.project"}

// describeProject names the project's own tools and checks. It only reads files, and quotes none of their text.
func describeProject(ctx context.Context, ws *work.Space, installed []string) string {
	if known, _ := tool.Get(ctx, projectKey); known != nil {
		return *known
	}
	project := ws.FS(ctx)
	top, _ := fs.ReadDir(project, ".") // the model can do without it
	programs := buildtools.For(top)
	for i, program := range programs {
		if !slices.Contains(installed, program) && !strings.HasPrefix(program, "./") {
			programs[i] += " (not installed)"
		}
	}
	description := ""
	if len(programs) > 0 {
		description = "This project uses: " + strings.Join(programs, ", ") + "."
		var checks []string
		for _, check := range toolchain.Detect(project).Checks {
			checks = append(checks, "`"+check.Command+"`")
		}
		if len(checks) > 0 {
			description += " Its files suggest these checks: " + strings.Join(checks, ", ") + "."
		}
		description += "\n"
	}
	_ = tool.Update(ctx, projectKey, func(known **string) { *known = &description }) // or it is made again
	return description
}
