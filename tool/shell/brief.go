package shell

import (
	"context"
	"fmt"
	"strings"

	"github.com/architect-sdk/architect/guard"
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
		briefing.Standing = "Installed: " + strings.Join(facts.Tools, ", ") + ".\n" + briefing.Standing
	}
	if can.Confines && ws.Info().Prefix != "" {
		briefing.Standing += subfolderNote
	}
	return briefing, err
}

// subfolderNote warns of the git commands that would stop halfway, as they write to the whole checkout.
const subfolderNote = "\nThe workspace is a folder of a larger git checkout, and the rest of that cannot be changed. " +
	"So add `-- .` to git stash and git commit, and do not check out other commits."
