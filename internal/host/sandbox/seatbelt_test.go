package sandbox_test

import (
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/host/sandbox"
)

func TestSeatbeltProfile(t *testing.T) {
	is := is.New(t)
	args := sandbox.SeatbeltArgs(false, []string{`/w")(allow default`}, []string{`/w")(allow default/.git/hooks`}, []string{"/home/.ssh", `/w")(allow default/.env`})
	profile := args[len(args)-2]
	rules := profile
	for i := 1; i < len(args)-3; i += 2 { // with the paths in the place of their parameters, the rules can be read
		key, path, _ := strings.Cut(args[i], "=")
		is.True(!strings.Contains(profile, path))
		rules = strings.ReplaceAll(rules, `(param "`+key+`")`, "<"+strings.Replace(path, `w")(allow default`, "w", 1)+">")
	}
	is.True(strings.HasPrefix(rules, "(version 1)\n(deny default)\n"))
	is.True(strings.HasSuffix(rules, `(deny file-read-data (subpath </home/.ssh>))
(allow file-read* file-read-data file-write* (subpath </w>))
(deny file-write-unlink (literal </w/.git>))
(deny file-write* (subpath </w/.git/hooks>))
(deny file-read-data file-write* (subpath </w/.env>))
`))
	for _, wanted := range []string{
		"(require-all (subpath </private/var/folders/ab/cd/T>) (regex", "(allow network-outbound (remote unix-socket (subpath </w>)))",
		`(allow network-outbound (remote ip "localhost:*"))`, `(extension "com.apple.sandbox.pty")`,
	} {
		is.True(strings.Contains(rules, wanted))
	}
	for _, unwanted := range []string{"allow default", "(remote ip)", `(subpath "/dev")`, "procargs", " sysctl-read "} {
		is.True(!strings.Contains(rules, unwanted))
	}
	is.Equal(strings.Count(profile, "("), strings.Count(profile, ")"))
	is.True(strings.Contains(strings.Join(sandbox.SeatbeltArgs(true, nil, nil, nil), " "), "(allow network-outbound (remote ip)"))
}
