package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	core "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/architect-sdk/architect/internal/process"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/tool/remote"
)

func (p *pods) shell(name string) remote.Shell {
	return func(ctx context.Context, line string) (io.ReadWriteCloser, error) {
		executor, err := p.executor(name, line)
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		stdin, input := io.Pipe()
		output, stdout := io.Pipe()
		go func() {
			said := &complaint{output: process.Output{MaxBytes: 2000}}
			err := executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: stdin, Stdout: stdout, Stderr: said})
			if err != nil {
				err = fmt.Errorf("%w: %s", err, said)
			}
			stdout.CloseWithError(err)
			input.Close() // with the reader closed, client-go would log an error
		}()
		return &stream{output, input, cancel}, nil
	}
}

// executor uses WebSockets, and SPDY where a server or a proxy does not take those, as kubectl does.
func (p *pods) executor(name, line string) (remotecommand.Executor, error) {
	options := &core.PodExecOptions{Container: container, Command: []string{"sh", "-c", line}, Stdin: true, Stdout: true, Stderr: true}
	url := p.core.RESTClient().Post().Namespace(p.namespace).Resource("pods").Name(name).SubResource("exec").
		VersionedParams(options, scheme.ParameterCodec).URL()
	newer, newerErr := remotecommand.NewWebSocketExecutor(p.config, http.MethodGet, url.String())
	older, olderErr := remotecommand.NewSPDYExecutor(p.config, http.MethodPost, url)
	if err := errors.Join(newerErr, olderErr); err != nil {
		return nil, err
	}
	return remotecommand.NewFallbackExecutor(newer, older, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	})
}

type stream struct {
	*io.PipeReader
	*io.PipeWriter
	cancel context.CancelFunc
}

// Close ends the input first, and the connection a moment later, as a runtime may not pass the end of a connection on.
func (s *stream) Close() error {
	time.AfterFunc(3*time.Second, s.cancel)
	return errors.Join(s.PipeWriter.Close(), s.PipeReader.Close())
}

// A complaint is standard error. The executor may still write it after it has returned.
type complaint struct {
	mu     sync.Mutex
	output process.Output
}

func (c *complaint) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.output.Write(p)
}

func (c *complaint) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return text.Line(c.output.String())
}
