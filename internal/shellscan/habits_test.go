package shellscan_test

import (
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/shellscan"
)

func TestWhatIsNoPlainPatch(t *testing.T) {
	for _, line := range []string{
		"apply_patch <<'EOF'\n+a\n",                     // cut off
		"apply_patch <<'EOF'\nEOF",                      // empty
		"apply_patch <<EOF\n+\\$5\nEOF",                 // \$ or $
		"apply_patch <<'EOF' && make\n+a\nEOF",          // more follows
		"apply_patch <<'EOF'\n+a\nEOF\nmake\nEOF",       // the same
		"make; apply_patch <<'EOF'\n+a\nEOF",            // more comes first
		"cd $DIR && apply_patch <<'EOF'\n+a\nEOF",       // an unknown folder
		"cat >a <<'A'\napply_patch <<'EOF'\n+a\nEOF\nA", // only text
	} {
		patch, _ := shellscan.Patch(line)
		is.New(t).Equal([]string{line, patch}, []string{line, ""})
	}
}

func FuzzPatch(f *testing.F) {
	f.Add("cd a && apply_patch <<'EOF'\n+a\nEOF")
	f.Add("cat <<EOF | apply_patch\n+a\nEOF\n")
	f.Add("apply_patch '+a'")
	f.Fuzz(func(t *testing.T, line string) {
		patch, dir := shellscan.Patch(line)
		is.New(t).True(strings.Contains(line, patch) && strings.Contains(line, dir))
	})
}
