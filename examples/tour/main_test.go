package main

import (
	"strings"
	"testing"

	"github.com/matryer/is"
)

func TestTheScriptedTourRevertsTheCheatAndFixesTheTest(t *testing.T) {
	is := is.New(t)
	var out strings.Builder
	is.NoErr(tour(t.Context(), &out, "", ""))
	for _, want := range []string{"scripted", "reverted: stats_test.go", "+++ b/stats.go", "it passes", "Undo puts back stats.go"} {
		is.True(strings.Contains(out.String(), want))
	}
}
