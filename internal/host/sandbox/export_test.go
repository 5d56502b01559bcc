package sandbox

import (
	"context"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/proxy"
)

// SeatbeltArgs gives the arguments of sandbox-exec on any system, as only macOS can run them.
func SeatbeltArgs(network bool, writable, readOnly, hidden []string) []string {
	p := policy{network: network, writable: writable, readOnly: readOnly}
	for _, name := range hidden {
		p.hidden = append(p.hidden, host.HiddenPath{Real: name})
	}
	return p.seatbeltArgs("/private/var/folders/ab/cd/T")
}

// Services is what the commands of one session know of the machine's own.
type Services = services

// SeatbeltOn gives the profile of a command that runs until ctx ends, on a machine with netstat's table.
func SeatbeltOn(ctx context.Context, others *Services, table string, fault error, listed ...string) string {
	hosts, _ := proxy.ParseHosts(listed...)
	p := policy{proxyPort: "3128"}
	p.useLocalhost(ctx, others, func(context.Context) (string, error) { return table, fault }, hosts)
	args := p.seatbeltArgs("")
	return args[len(args)-2]
}

// WithoutLogins is the filter for an .npmrc file.
var WithoutLogins = withoutLogins
