package shell

import (
	"context"
	"regexp"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
)

var lineNumbers = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^ *\d+\t`) })

// markShown counts as read each file that a command named and printed whole, as cat does, so that the model may
// overwrite it. It goes by the output, and so is not misled by a pipe into head, or by a cut.
func markShown(ctx context.Context, named []string, shown string) {
	const mostFiles = 20
	ws := work.From(ctx)
	printedNothing := !strings.Contains(shown, "\n") // the last line is the exit code
	if printedNothing || len(named) == 0 || len(named) > mostFiles || len(shown) > tool.RoomFor(ctx).Fit(len(shown)) {
		return
	}
	entries, _ := ws.Look(ctx, host.Look{Names: named}) // a file that is not marked is only read again
	var small []string
	for _, entry := range entries {
		// A file with CRLF is longer than it is shown.
		if entry.Exists && entry.Stamp.Mode.IsRegular() && entry.Stamp.Size <= int64(2*len(shown)) && !ws.Hidden(ctx, entry.Path) {
			small = append(small, entry.Path)
		}
	}
	if len(small) == 0 {
		return
	}
	entries, _ = ws.Look(ctx, host.Look{Names: small, Want: host.WantData}) // as above
	unnumbered := lineNumbers().ReplaceAllString(shown, "")                 // as from cat -n
	for _, entry := range entries {
		content := strings.TrimSuffix(strings.ReplaceAll(string(entry.Data), "\r\n", "\n"), "\n")
		if content != "" && (strings.Contains("\n"+shown, "\n"+content) || strings.Contains("\n"+unnumbered, "\n"+content)) {
			ws.MarkShown(ctx, entry.Path, entry.Data)
		}
	}
}
