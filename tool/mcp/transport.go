package mcp

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/architect-sdk/architect/internal/process"
	"github.com/architect-sdk/architect/internal/text"
)

// farewell is how long a server has to end by itself.
const farewell = 300 * time.Millisecond

// A wire carries one connection.
type wire struct {
	transport sdk.Transport
	// cut ends it, and returns once its processes are gone. It may be called more than once.
	cut func()
	// complaint is what the server wrote to standard error, to be asked after cut.
	complaint func() string
}

// inherited is what programs need to start and to reach the network. Any other variable might be a key.
var inherited = []string{
	"PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR",
	"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR",
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS",
	"APPDATA", "LOCALAPPDATA", "USERPROFILE", "SYSTEMROOT", "SYSTEMDRIVE", "PROGRAMFILES", "COMSPEC", "PATHEXT", "TEMP", "TMP",
}

func (s Server) environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !slices.Contains(inherited, strings.ToUpper(name))
	})
	for name, value := range s.Env {
		env = append(env, name+"="+value)
	}
	return env
}

func (s Server) overStdio() (*wire, error) {
	stdin, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	replies, stdout, err := os.Pipe()
	if err != nil {
		stdin.Close()
		requests.Close()
		return nil, err
	}
	stderr := &process.Output{MaxBytes: 600}
	cmd := exec.Command(s.Command, s.Args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = s.Dir, s.environment(), stdin, stderr
	sweep := process.Tag(cmd)

	ctx, stop := context.WithCancel(context.Background())
	started, ended := make(chan error, 2), make(chan struct{})
	go func() {
		defer close(ended)
		_, err := process.Run(ctx, cmd, process.Options{Start: func() error {
			cmd.Stdout = stdout // set late, so that the server gets the pipe itself and nothing copies from it
			err := cmd.Start()
			stdin.Close()
			stdout.Close()
			started <- err
			return err
		}})
		started <- err
		sweep()
	}()
	cut := sync.OnceFunc(func() {
		requests.Close()
		select {
		case <-ended:
		case <-time.After(farewell):
		}
		stop()
		<-ended
		stdin.Close()
		stdout.Close()
		replies.Close()
	})
	if err := <-started; err != nil {
		cut()
		return nil, fmt.Errorf("start it: %w", err)
	}
	return &wire{&sdk.IOTransport{Reader: fromPipe(replies), Writer: requests}, cut, func() string { return text.Line(stderr.String()) }}, nil
}
