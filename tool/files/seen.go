package files

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

// theEnd stands for the line after a file's last.
const theEnd = math.MaxInt32

// pages are the parts of one content that the model has read, while that is not all of it.
type pages struct {
	Digest string   `json:"digest,omitempty"`
	Spans  [][2]int `json:"spans,omitempty"` // the first line, and the one after the last, in order
}

func pagesKey(path string) tool.Key[pages] { return tool.Key[pages]{Name: "files.pages/" + path} }

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// unseen returns the first line that no page has shown.
func (p pages) unseen() int {
	next := 1
	for _, span := range p.Spans {
		if span[0] <= next {
			next = max(next, span[1])
		}
	}
	return next
}

// markPage counts a file as read once all of its pages are: a model that rewrites it from one page loses the rest.
func markPage(ctx context.Context, ws *workspace.Workspace, path string, content []byte, first, next int) {
	whole := first == 1 && next == theEnd
	if !whole {
		sum := digest(content)
		// Should this fail, the file counts as unread, which is the safe side.
		_ = tool.Update(ctx, pagesKey(path), func(p *pages) {
			if p.Digest != sum {
				*p = pages{Digest: sum}
			}
			p.Spans = append(slices.Clone(p.Spans), [2]int{first, next})
			slices.SortFunc(p.Spans, func(a, b [2]int) int { return a[0] - b[0] })
			whole = p.unseen() == theEnd
		})
	}
	if whole {
		ws.MarkRead(ctx, path, content)
	}
}

// errUnseen says what the model must read before it may overwrite a file.
func errUnseen(ctx context.Context, path string, content []byte) error {
	if p, _ := tool.Get(ctx, pagesKey(path)); p.Digest == digest(content) && p.unseen() != theEnd {
		return fmt.Errorf("you have seen only part of the file, and overwriting would lose the rest: read on from offset %d, or use edit_file", p.unseen())
	}
	return errors.New("the file exists, and you have not seen its present content: read it first, or use edit_file")
}
