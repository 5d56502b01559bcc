package files_test

import (
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/filetest"
)

func TestCodeIsNotSwappedForAComment(t *testing.T) {
	const head, rest = "def a():\n    return 1\n", "def b():\n    return 2\ndef c():\n    return 3\n"
	for _, comment := range []string{"# ... rest of the file unchanged ...", "// ... existing code ...", "/* remaining methods stay the same */", "<!-- rest unchanged -->"} {
		p := filetest.New(t, tree{"a.py": head + rest})
		p.OK(read, args{"path": "a.py"})
		p.Refused(write, args{"path": "a.py", "content": head + comment + "\n"}, "take the place of code")
		p.Refused(edit, args{"path": "a.py", "old_str": rest, "new_str": comment + "\n"}, "take the place of code")
		removed := "-" + strings.ReplaceAll(strings.TrimSpace(rest), "\n", "\n-")
		p.Refused(patch, args{"path": "a.py", "patch": "@@\n" + removed + "\n+" + comment + "\n"}, "take the place of code")
		is.New(t).Equal(p.Read("a.py"), head+rest)

		p.OK(edit, args{"path": "a.py", "old_str": head, "new_str": head + comment + "\n"}) // nothing is lost
		p.OK(edit, args{"path": "a.py", "old_str": rest, "new_str": "# Existing users keep their rate.\n"})
	}
}
