package eval

import (
	"bytes"
	"context"
	"slices"
	"unicode/utf8"

	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/tool"
)

// A provenFile is a changed file as it was at a proof. Its content is kept as text, so that it is masked when it is saved.
type provenFile struct {
	Path    string `json:"path"`
	Content string `json:"content,omitempty"`
	Absent  bool   `json:"absent,omitempty"`
}

// proven is what the session's requests have proven.
type proven struct {
	// Latest is as of the last proof. It becomes Settled when the next request begins, as a judge may still send this one back.
	Latest  []provenFile `json:"latest,omitempty"`
	Settled []provenFile `json:"settled,omitempty"`
}

var provenKey = tool.Key[proven]{Name: state.Unforked("eval.proven"), Scope: tool.PerWorkspace}

func rememberProof(ctx context.Context, changes []tool.Change) {
	const largest = 1 << 20
	var files []provenFile
	for _, change := range changes {
		if !change.Unread && change.Mode.IsRegular() && len(change.After) <= largest && utf8.Valid(change.After) {
			files = append(files, provenFile{change.Path, string(change.After), change.Op == tool.Delete})
		}
	}
	_ = tool.Update(ctx, provenKey, func(p *proven) { p.Latest = files }) // without it, the next proof is about the whole session
}

func settleProof(ctx context.Context) {
	if p, _ := tool.Get(ctx, provenKey); p.Latest != nil { // as in rememberProof
		_ = tool.Update(ctx, provenKey, func(p *proven) { *p = proven{Settled: p.Latest} })
	}
}

// sinceLastProof returns the part of a session's changes that no earlier request has proven.
// Otherwise one good test would pass for proof of all later work.
func sinceLastProof(ctx context.Context, changes []tool.Change) (unproven []tool.Change) {
	p, _ := tool.Get(ctx, provenKey) // as in rememberProof
	for _, change := range changes {
		i := slices.IndexFunc(p.Settled, func(file provenFile) bool { return file.Path == change.Path })
		if i < 0 || change.Unread {
			unproven = append(unproven, change)
			continue
		}
		then, gone := p.Settled[i], change.Op == tool.Delete
		if then.Absent == gone && bytes.Equal([]byte(then.Content), change.After) {
			continue
		}
		change.Before = []byte(then.Content)
		if then.Absent {
			change.Op, change.Before = tool.Create, nil
		} else if !gone {
			change.Op = tool.Modify
		}
		unproven = append(unproven, change)
	}
	return unproven
}
