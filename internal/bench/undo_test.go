package bench_test

import (
	"fmt"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool/workspace"
)

// BenchmarkUndoAndRedo takes back a turn of many calls, and brings it back.
func BenchmarkUndoAndRedo(b *testing.B) {
	for _, calls := range []int{50, 500} {
		b.Run(fmt.Sprint(calls), func(b *testing.B) {
			is := is.New(b)
			ws, err := workspace.Open(b.TempDir(), workspace.WithCheckpoints(b.TempDir()))
			is.NoErr(err)
			defer ws.Close()
			ask(b, calling(calls, func(n int) providertest.Reply {
				return providertest.Call("write_file", fmt.Sprintf(`{"path":"f%d","content":"%[1]d"}`, n))
			}), architect.WithOpenWorkspace(ws))
			b.ReportAllocs()
			for b.Loop() {
				_, err := ws.UndoTurn(b.Context(), workspace.RevertOptions{})
				is.NoErr(err)
				_, err = ws.Redo(b.Context(), workspace.RevertOptions{})
				is.NoErr(err)
			}
		})
	}
}
