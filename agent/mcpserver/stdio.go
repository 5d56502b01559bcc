package mcpserver

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/architect-sdk/architect/agent/internal/serving"
)

// lastReplies is how long the calls under way may take once the input has ended.
const lastReplies = 5 * time.Second

// Serve speaks to one client, a message a line, as over standard input and output. It returns nil when in or ctx ends.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	p := &pipe{
		in: bufio.NewReader(in), out: out, pending: map[jsonrpc.ID]bool{},
		messages: make(chan jsonrpc.Message), replied: make(chan struct{}, 1), closed: make(chan struct{}),
	}
	err := s.mcp.Run(context.WithValue(ctx, callerKey{}, caller{user: "local", waiting: ctx}), p)
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// A pipe stands in for the SDK's transport, which hangs up on the first bad line and drops replies when the input ends.
type pipe struct {
	in       *bufio.Reader
	messages chan jsonrpc.Message
	readErr  error // set before messages is closed
	replied  chan struct{}
	closed   chan struct{}
	closing  sync.Once

	writing sync.Mutex
	out     io.Writer

	mu      sync.Mutex
	pending map[jsonrpc.ID]bool
}

func (p *pipe) Connect(context.Context) (mcp.Connection, error) {
	go p.listen()
	return p, nil
}

func (p *pipe) SessionID() string { return "" }

func (p *pipe) Close() error {
	p.closing.Do(func() { close(p.closed) })
	return nil
}

func (p *pipe) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-p.closed:
		return nil, io.EOF
	case message, ok := <-p.messages:
		if !ok {
			return nil, p.readErr
		}
		return message, nil
	}
}

func (p *pipe) Write(_ context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	if response, ok := message.(*jsonrpc.Response); ok {
		defer p.settle(response.ID)
	}
	return p.writeLine(data)
}

func (p *pipe) writeLine(data []byte) error {
	p.writing.Lock()
	defer p.writing.Unlock()
	_, err := p.out.Write(append(data, '\n'))
	return err
}

func (p *pipe) listen() {
	defer close(p.messages)
	for p.readErr == nil {
		var line []byte
		if line, p.readErr = p.readLine(); len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		message, fault := decode(line)
		if fault != nil {
			data, _ := json.Marshal(fault) // only strings and numbers
			p.readErr = cmp.Or(p.writeLine(data), p.readErr)
			continue
		}
		if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
			p.mu.Lock()
			p.pending[request.ID] = true
			p.mu.Unlock()
		}
		select {
		case p.messages <- message:
		case <-p.closed:
			return
		}
	}
	for deadline := time.After(lastReplies); p.owesReplies(); {
		select {
		case <-p.replied:
		case <-deadline:
			return
		}
	}
}

// readLine keeps only enough of an oversized line to show that it is one.
func (p *pipe) readLine() (line []byte, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var piece []byte
		if piece, err = p.in.ReadSlice('\n'); len(line) <= serving.MaxBody {
			line = append(line, piece...)
		}
	}
	return bytes.TrimPrefix(line, []byte("\uFEFF")), err
}

func (p *pipe) settle(id jsonrpc.ID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.pending, id)
	select {
	case p.replied <- struct{}{}:
	default:
	}
}

func (p *pipe) owesReplies() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.pending) > 0
}
