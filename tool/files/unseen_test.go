package files_test

import (
	"testing"

	"github.com/architect-sdk/architect/internal/filetest"
)

func TestAMissOnAnInvisibleCharacterNamesIt(t *testing.T) {
	for _, c := range []struct{ content, old, want string }{
		{"Terms\nDelivery takes 5\u00a0days in summer.\n", "5 days", "U+00A0 (a no-break space) on line 2"},
		{"é\r\nx := a\u200bb\r\ny\r\n", "x := ab\ny", "U+200B (a zero-width space) on line 2"},
		{"it’s done — now\n", "it's done - now", "U+2014 (the look-alike —) on line 1, U+2019"},
		{"cafe\u0301 au lait\n", "café au", "U+0301 (a combining mark)"},
		{"p\u0430ssword = 1\n", "password =", "U+0430"},
		{"a b\n", "a\u2009b c", "old_str is not in the file. No similar"},
		{"one \"two\"\n", "one “two”", "Your text has U+201C"},
	} {
		p := filetest.New(t, tree{"a": c.content})
		p.Refused(edit, args{"path": "a", "old_str": c.old, "new_str": "z"}, c.want)
	}
	p := filetest.New(t, tree{"a": "one\nsoft\u00adware\n"})
	p.Refused(patch, args{"path": "a", "patch": "@@\n one\n-software\n+z\n"}, "U+00AD (a soft hyphen) on line 2")
}
