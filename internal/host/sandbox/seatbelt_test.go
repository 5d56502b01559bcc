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
	is.Equal(args[:4], []string{"-D", "P0=/home/.ssh", "-D", `P1=/w")(allow default`})
	is.True(strings.HasPrefix(profile, "(version 1)\n(deny default)\n"))
	is.True(strings.HasSuffix(profile, `(deny file-read-data (subpath (param "P0")))
(allow file-read* file-read-data file-write* (subpath (param "P1")))
(deny file-write-unlink (literal (param "P2")))
(deny file-write* (subpath (param "P3")))
(deny file-read-data file-write* (subpath (param "P4")))
`))
	is.True(!strings.Contains(profile, "allow default") && !strings.Contains(profile, "network"))
	is.Equal(strings.Count(profile, "("), strings.Count(profile, ")"))
	is.True(strings.Contains(strings.Join(sandbox.SeatbeltArgs(true, nil, nil, nil), " "), "(allow network-outbound"))
}
