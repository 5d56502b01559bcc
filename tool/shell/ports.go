package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"

	"github.com/architect-sdk/architect/internal/proxy"
)

// maxPorts is how many ports of one workspace's jobs are forwarded at once.
const maxPorts = 32

// Forwarding makes the ports that jobs listen on in the sandbox appear on this machine's 127.0.0.1, so that a browser
// reaches a development server. It is for one person's own machine: any program there can connect.
type Forwarding struct {
	// Except lists the ports that are never forwarded. Name each one that your program sends a key to, such as that of a
	// local model server. While that server is down, a job could take its place.
	Except []int
	// Tell, if set, hears of each port as it appears. Calls may be concurrent.
	Tell func(Port)
}

// A Port is one that a job listens on.
type Port struct {
	Number, Job int
	// Err says why it is not forwarded, as when another program has it.
	Err error
}

func (p Port) String() string {
	if p.Err != nil {
		return fmt.Sprintf("job %d listens on port %d, which only commands can reach: %v", p.Job, p.Number, p.Err)
	}
	return fmt.Sprintf("job %d is reached at http://127.0.0.1:%d, also from outside the sandbox", p.Job, p.Number)
}

var (
	errReserved     = errors.New("the configuration names that port for another server")
	errTaken        = errors.New("that port is taken on this machine")
	errTooManyPorts = fmt.Errorf("%d ports are forwarded, which is the limit", maxPorts)
)

// listens notes the ports of a command, which may yet become a job.
func (p *place) listens(j *job, ports []uint16) {
	j.portsMu.Lock()
	j.ports = ports
	j.portsMu.Unlock()
	p.forwardPorts()
}

// forwardPorts opens the ports that jobs have begun to listen on, and closes the others.
func (p *place) forwardPorts() {
	if p.forwarding == nil {
		return
	}
	p.portsMu.Lock()
	defer p.portsMu.Unlock()
	before := p.forwarded
	p.forwarded = map[uint16]context.CancelFunc{}
	for _, j := range p.live() {
		j.portsMu.Lock()
		ports := j.ports
		j.portsMu.Unlock()
		for _, port := range ports {
			if before[port] != nil {
				p.forwarded[port] = before[port]
				delete(before, port)
			} else if p.forwarded[port] == nil && len(p.forwarded) <= maxPorts {
				p.forward(j, port)
			}
		}
	}
	for _, stop := range before {
		stop()
	}
}

// forward notes a port even if it cannot be opened, so that nobody is told twice.
func (p *place) forward(j *job, number uint16) {
	ctx, cancel := context.WithCancel(context.Background())
	port := Port{Number: int(number), Job: j.id}
	listener, err := p.listen(port.Number)
	p.forwarded[number], port.Err = cancel, err
	if err == nil {
		p.forwarded[number] = func() {
			cancel()
			listener.Close()
		}
		go proxy.SpliceEach(ctx, listener, func() (io.ReadWriteCloser, error) { return p.host.Dial(ctx, p.series, number) })
	}
	j.portsMu.Lock()
	j.news = append(j.news, "["+port.String()+"]")
	j.portsMu.Unlock()
	if p.forwarding.Tell != nil {
		p.forwarding.Tell(port)
	}
}

func (p *place) listen(port int) (net.Listener, error) {
	switch {
	case slices.Contains(p.forwarding.Except, port):
		return nil, errReserved
	case len(p.forwarded) >= maxPorts:
		return nil, errTooManyPorts
	}
	listener, err := net.Listen("tcp4", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return nil, fmt.Errorf("%w (%w)", errTaken, errors.Unwrap(err))
	}
	return listener, nil
}

func (j *job) takeNews() []string {
	j.portsMu.Lock()
	defer j.portsMu.Unlock()
	news := j.news
	j.news = nil
	return news
}
