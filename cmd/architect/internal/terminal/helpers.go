package terminal

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/architect-sdk/architect/hook"
)

// A helper is a call of a sub-agent that only reads. Several run at once, so each has one live row, and none prints its calls.
type helper struct {
	call, title string
	calls       int
	last        string
}

// followHelpers reports whether an event belongs to a helper's own work, and so is not to be printed.
func (p *Progress) followHelpers(e *hook.Event) bool {
	helpers := &p.live.helpers
	id := e.ParentCall
	if e.Call != nil && !e.Subagent {
		id = e.Call.ID
	}
	at := slices.IndexFunc(*helpers, func(h helper) bool { return h.call == id })
	switch {
	case e.Kind == hook.ToolStart && !e.Subagent && e.Tool != nil && e.Tool.Delegates && e.Tool.ReadOnly:
		*helpers = append(*helpers, helper{call: id, title: p.title(e.Call)})
	case at < 0:
	case e.Subagent:
		if e.Kind == hook.ToolStart {
			(*helpers)[at].calls++
			(*helpers)[at].last = p.title(e.Call)
		}
		return e.Kind != hook.ToolResult || !e.Result.Refused
	case e.Kind == hook.ToolResult:
		if h := (*helpers)[at]; !e.Result.Failed {
			p.out.rows(p.out.row(Dim, fmt.Sprintf("  ✓ %s · %s", Count(h.calls, "call"), h.title)))
		}
		*helpers = slices.Delete(*helpers, at, at+1)
	}
	return false
}

func (p *Progress) helperRows() (rows []string) {
	for i, h := range p.live.helpers {
		rows = append(rows, p.out.row(Dim, fmt.Sprintf("  %d. %s · %s", i+1, Count(h.calls, "call"), cmp.Or(h.last, "starting"))))
	}
	return rows
}

// Count gives a number with its noun, as in "1 file" and "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
