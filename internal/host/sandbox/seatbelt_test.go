package sandbox_test

import (
	"context"
	"errors"
	"regexp"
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
		`(extension "com.apple.sandbox.pty")`,
	} {
		is.True(strings.Contains(rules, wanted))
	}
	for _, unwanted := range []string{"allow default", "(remote ip)", `(subpath "/dev")`, "procargs", " sysctl-read "} {
		is.True(!strings.Contains(rules, unwanted))
	}
	is.Equal(strings.Count(profile, "("), strings.Count(profile, ")"))
	is.True(strings.Contains(strings.Join(sandbox.SeatbeltArgs(true, nil, nil, nil), " "), "(allow network-outbound (remote ip)"))
}

const sockets = `Active Internet connections (including servers)
Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp6       0      0  ::1.6379               *.*                    LISTEN
tcp46      0      0  *.8080                 *.*                    LISTEN
tcp4       0      0  10.0.0.2.50123         10.0.0.9.443           ESTABLISHED
udp4       0      0  *.8125                 *.*
udp4       0      0  *.*                    *.*
`

func loopbackRules(profile string) (rules []string) {
	for _, match := range regexp.MustCompile(`\((\w+) network-outbound \(remote ip "localhost:(.*)"`).FindAllStringSubmatch(profile, -1) {
		rules = append(rules, match[1]+" "+match[2])
	}
	return rules
}

func TestSeatbeltClosesTheMachinesOwnServices(t *testing.T) {
	is, others := is.New(t), &sandbox.Services{}
	job := sandbox.SeatbeltOn(t.Context(), others, sockets, nil, "localhost:6379")
	is.Equal(loopbackRules(job), []string{"allow *", "deny 5432", "deny 8080", "deny 8125", "allow 3128"})

	later := sandbox.SeatbeltOn(t.Context(), others, sockets+"tcp4 0 0 127.0.0.1.3000 *.* LISTEN\n", nil) // it reaches the job's server
	is.Equal(loopbackRules(later), []string{"allow *", "deny 5432", "deny 6379", "deny 8080", "deny 8125", "allow 3128"})

	is.Equal(loopbackRules(sandbox.SeatbeltOn(t.Context(), others, "", errors.New("no netstat"))), []string{"allow 3128"})
}

func FuzzNetstat(f *testing.F) {
	f.Add(sockets)
	f.Fuzz(func(t *testing.T, table string) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		profile := sandbox.SeatbeltOn(ctx, &sandbox.Services{}, table, nil)
		is.New(t).Equal(strings.Count(profile, "(allow"), strings.Count(sandbox.SeatbeltOn(ctx, &sandbox.Services{}, "", nil), "(allow"))
	})
}
