package sandbox

import "github.com/architect-sdk/architect/internal/host"

// SeatbeltArgs gives the arguments of sandbox-exec on any system, as only macOS can run them.
func SeatbeltArgs(network bool, writable, readOnly, hidden []string) []string {
	p := policy{network: network, writable: writable, readOnly: readOnly}
	for _, name := range hidden {
		p.hidden = append(p.hidden, host.HiddenPath{Real: name})
	}
	return p.seatbeltArgs("/private/var/folders/ab/cd/T")
}

// WithoutLogins is the filter for an .npmrc file.
var WithoutLogins = withoutLogins
