package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/architect-sdk/architect/internal/host"

	"github.com/architect-sdk/architect/internal/proxy"
)

var errNoHostList = errors.New("a list of hosts needs bubblewrap and nsenter (from util-linux), or macOS")

// connect gives a command its part of the network. What it opens stays open until ctx ends.
func (b *box) connect(ctx context.Context, p *policy, command Command) error {
	if p.network || command.Proxy != nil {
		return nil
	}
	granted, err := proxy.ParseHosts(command.Hosts...)
	if err != nil {
		return err
	}
	server := proxy.New(slices.Concat(b.hosts, granted))
	server.Refused = command.Refused
	p.limitRetries(len(server.Hosts) > 0)
	if b.config.Kind == host.Seatbelt {
		p.useLocalhost(ctx, &command.Session.services, netstat, server.Hosts)
	}
	listener, err := b.listen(p, command.Session)
	switch {
	case err != nil && len(server.Hosts) > 0:
		return err
	case err != nil: // no host is listed, so the command can do without a proxy
		return nil
	}
	go server.Serve(ctx, listener)
	if p.loopback != nil {
		if err := forward(ctx, p.loopback, granted); err != nil {
			return err
		}
	}
	_, p.proxyPort, _ = net.SplitHostPort(listener.Addr().String())
	p.useProxy()
	return nil
}

// useLocalhost opens this machine's loopback, without the ports of its services unless they are listed. If those
// cannot be found, it stays closed.
func (p *policy) useLocalhost(ctx context.Context, others *services, listing func(context.Context) (string, error), listed proxy.Hosts) {
	ports, err := others.closedTo(ctx, listing)
	p.localhost = err == nil
	p.closedPorts = slices.DeleteFunc(ports, func(port uint16) bool { return listed.Loopback()[port] != "" })
}

func (p *policy) limitRetries(online bool) {
	if !online { // these clients take a closed network for a passing fault, and wait
		for _, name := range []string{"npm_config_fetch_retries", "PIP_RETRIES", "CARGO_NET_RETRY", "UV_HTTP_RETRIES"} {
			p.setenv(name, "0")
		}
	} else if os.Getenv("PIP_RETRIES") == "" {
		p.setenv("PIP_RETRIES", "2") // with its usual five, a refusal takes eight seconds
	}
}

// connectThrough is connect on a machine that has no network. Its own localhost is all the commands', so they may use
// any socket, and the controller is their proxy.
func (b *box) connectThrough(ctx context.Context, p *policy, command Command) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			command.Proxy(client)
		}
	}()
	p.network = true
	_, p.proxyPort, _ = net.SplitHostPort(listener.Addr().String())
	p.limitRetries(len(command.Hosts) > 0)
	p.useProxy()
	return nil
}

// listen opens a port for one command's proxy, so that a refusal is reported to the command that caused it.
func (b *box) listen(p *policy, session *Session) (net.Listener, error) {
	if b.config.Kind == host.Seatbelt {
		return net.Listen("tcp", "127.0.0.1:0")
	}
	if b.nsenter == "" {
		return nil, errNoHostList
	}
	shared, err := session.network(b)
	if err != nil {
		return nil, err
	}
	listener, err := shared.listenAgain()
	if err == nil { // else it may be one that cannot be entered, and the command gets its own
		p.loopback = shared
	}
	return listener, err
}

// forward makes the listed ports of this machine's loopback appear on the sandbox's own, until ctx ends.
func forward(ctx context.Context, l *loopback, hosts proxy.Hosts) error {
	for port, host := range hosts.Loopback() {
		listener, err := l.listen(port)
		if err != nil && !errors.Is(err, syscall.EADDRINUSE) {
			return err
		} else if err == nil {
			go proxy.New(hosts).Forward(ctx, listener, host, strconv.Itoa(int(port)))
		}
	}
	return nil
}

// useProxy tells the usual clients where the proxy is.
func (p *policy) useProxy() {
	direct := "localhost,127.0.0.1,::1,0.0.0.0"
	if p.loopback == nil && !p.network && !p.localhost { // there is no loopback, so a listed local port is reached through the proxy too
		direct = ""
	}
	address := "http://127.0.0.1:" + p.proxyPort
	for name := range strings.FieldsSeq("http_proxy https_proxy all_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY npm_config_proxy npm_config_https_proxy YARN_HTTP_PROXY YARN_HTTPS_PROXY") {
		p.setenv(name, address)
	}
	p.setenv("no_proxy", direct)
	p.setenv("NO_PROXY", direct)
	p.setenv("NODE_USE_ENV_PROXY", "1")
	java := fmt.Sprintf("-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=%[1]s -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=%[1]s", p.proxyPort)
	p.appendEnv("MAVEN_OPTS", java+" -Daether.connector.http.useSystemProperties=true")
	p.appendEnv("GRADLE_OPTS", java)
}
