package cli

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/config"
	"github.com/architect-sdk/architect/agent/gateway"
	"github.com/architect-sdk/architect/cmd/architect/internal/report"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/guard"
)

const (
	headerTimeout  = 10 * time.Second
	idleTimeout    = 2 * time.Minute
	cancelledGrace = 5 * time.Second // for cancelled runs to save and reply

	readOnlyServer = "This server is read-only: you cannot change files. If the task needs a change, describe it, and say that you did not make it."
)

func allowWriteFlag() cli.Flag {
	return switchFlag("allow-write", "let clients change files, without asking; guardrails and checkpoints hold")
}

func drainFlag() cli.Flag {
	return &cli.FloatFlag{Name: "drain", Value: 60, Usage: "on a signal, give the current runs `SECONDS` to finish"}
}

func (a *app) serveCommand() *cli.Command {
	return &cli.Command{
		Name: "serve", Usage: "Serve the agent as an OpenAI-compatible API",
		Description: "Clients need a key from architect keys new. The agent is read-only unless --allow-write.",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "host", Value: "127.0.0.1", Usage: "listen on `ADDRESS`"},
			&cli.Uint16Flag{Name: "port", Value: 8787, Usage: "listen on `PORT`; 0 picks a free one"},
			allowWriteFlag(),
			switchFlag("no-auth", "ask for no key; only on loopback"),
			&cli.IntFlag{Name: "max-runs", Value: gateway.DefaultMaxRuns, Usage: "answer 429 past `N` runs at once"},
			drainFlag(),
		},
		Action: a.action(a.serveGateway),
	}
}

func (a *app) serveGateway(ctx context.Context, cmd *cli.Command) error {
	if cmd.Int("max-runs") < 1 {
		return report.Usagef("--max-runs must be 1 or more")
	}
	host := strings.Trim(cmd.String("host"), "[]")
	auth, err := a.gatewayAuth(host, cmd.Bool("no-auth"))
	if err != nil {
		return err
	}
	worker, err := a.servedAgent(ctx, cmd.Bool("allow-write"))
	if err != nil {
		return err
	}
	handler := gateway.New(worker, auth, gateway.WithMaxRuns(cmd.Int("max-runs")), gateway.WithErrorLog(a.logServerError))
	return a.serveHTTP(ctx, cmd, net.JoinHostPort(host, strconv.Itoa(int(cmd.Uint16("port")))), "/v1", handler)
}

func (a *app) gatewayAuth(host string, keyless bool) (gateway.Auth, error) {
	if keyless && !onLoopback(host) {
		return nil, report.Usagef("--no-auth is for loopback only, and --host is %q: make a key with architect keys new NAME", host)
	}
	if keyless {
		return gateway.Loopback, nil
	}
	known, err := a.gatewayKeys().List()
	if err != nil {
		return nil, report.Usage(err)
	}
	if len(known) == 0 {
		a.Stderr.Warn("there is no key yet, so every request is refused: make one with architect keys new NAME")
	}
	return a.gatewayKeys().Check, nil
}

func onLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// servedAgent returns the configured agent, fit to work for clients with nobody there to approve.
func (a *app) servedAgent(ctx context.Context, write bool) (*config.Agent, error) {
	if !write || a.Config.Profile().Mode != guard.Autonomous {
		a.Config.Run.Mode = guard.Yolo
	}
	a.Config.Memory.AutoDetectCorrections = a.Config.Memory.AutoDetectCorrections && write // it stores a client's words without a tool call
	// A signal ends the start-up. After that, the tools' processes must last until the runs have drained.
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, end)()
	front, err := a.FrontEnd(nil, architect.WithHooks(a.PrintWarnings()))
	if err != nil {
		return nil, err
	}
	front.ShowPort = nil // its clients are not this machine's user
	front.Approvals = func(guard.Mode) (guard.Approver, agent.Middleware) {
		nobody, _ := a.Approvals(nil, guard.Yolo)
		return nobody, nil
	}
	served := *a.Config
	served.Sessions.Save = false // a server keeps its clients' sessions itself, if at all
	if !write && !served.Profile().ReadOnly {
		served.Run.ReadOnly = true
		front.Options = append(front.Options, architect.WithSystem(readOnlyServer))
	}
	return served.Open(life, front)
}

func (a *app) logServerError(err error) {
	a.Stderr.Line(terminal.Red, "error: %s", terminal.Clip(err.Error(), report.LoggedBytes))
}

// serveHTTP serves until ctx ends, and then lets the requests under way finish. Path is what to tell the user.
func (a *app) serveHTTP(ctx context.Context, cmd *cli.Command, address, path string, handler http.Handler) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w: choose another address or port", err)
	}
	requests, cancelRequests := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelRequests()
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: 64 << 10,
		ErrorLog: log.New(a.Stderr, "", 0), BaseContext: func(net.Listener) context.Context { return requests },
	}
	defer server.Close()
	if host, _, _ := net.SplitHostPort(address); !onLoopback(host) {
		a.Stderr.Warn("this is plain HTTP, which shows keys and code to the network: put a proxy with TLS in front")
	}
	if !a.Stderr.Quiet {
		a.Stderr.Line(terminal.Plain, "listening on http://%s%s", listener.Addr(), path)
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	drain := config.Seconds(max(0, cmd.Float("drain"))).Duration()
	defer time.AfterFunc(drain, func() {
		a.Stderr.Warn("cancelling the runs that did not finish within --drain")
		cancelRequests()
	}).Stop()
	limit, cancel := context.WithTimeout(context.WithoutCancel(ctx), drain+cancelledGrace)
	defer cancel()
	if err := server.Shutdown(limit); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return nil // only connections that are stuck are left
}
