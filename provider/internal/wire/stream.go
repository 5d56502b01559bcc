package wire

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sync"
	"time"
)

const (
	// A stream frames each token in a few hundred bytes, so this allows for the longest replies that models give.
	maxReplyBytes = 64 << 20
	maxErrorBytes = 64 << 10
	// Keep-alives may cover a model that thinks at length, but a gateway also sends them for one that has hung.
	keepAliveTimeouts = 5
)

var (
	// ErrFinished is what a [Decoder] returns for the last event.
	ErrFinished = errors.New("the reply is finished")

	errSilent   = errors.New("the server fell silent")
	errStalled  = errors.New("the server sent only keep-alives")
	errNoEvents = errors.New("the reply is neither JSON nor an event stream: check the base URL")
	errTooLarge = fmt.Errorf("the reply is larger than %d MB", maxReplyBytes>>20)
)

// content finds a piece of text, reasoning or a call in an event of any of the APIs. An event without one, such as an
// empty delta, only keeps the connection alive.
var content = sync.OnceValue(func() *regexp.Regexp {
	const fields = `\w*content|text|delta|refusal|thinking|reasoning|summary|data|\w*signature|arguments|args|partial_json`
	return regexp.MustCompile(`(?i)"(` + fields + `)"\s*:\s*"[^"]|"(arguments|args)"\s*:\s*\{\s*"`)
})

// A watchedReader gives up on a body that falls silent, stalls or never ends.
// Only time spent waiting for the server counts, so a slow listener causes no timeout.
type watchedReader struct {
	body     io.Reader
	patience time.Duration
	cancel   context.CancelCauseFunc
	total    int
	waited   time.Duration // since the last event that was not a keep-alive
}

func (r *watchedReader) watch() (stop func() bool) {
	if r.patience <= 0 {
		return func() bool { return false }
	}
	return time.AfterFunc(r.patience, func() { r.cancel(errSilent) }).Stop
}

func (r *watchedReader) Read(p []byte) (int, error) {
	if r.total > maxReplyBytes {
		return 0, errTooLarge
	}
	if r.patience > 0 && r.waited/keepAliveTimeouts >= r.patience {
		return 0, errStalled
	}
	defer r.watch()()
	began := time.Now()
	n, err := r.body.Read(p)
	r.total, r.waited = r.total+n, r.waited+time.Since(began)
	return n, err
}

// drain waits a moment for the end of the body, so that the connection can serve the next request.
func (r *watchedReader) drain() {
	r.patience = 50 * time.Millisecond
	defer r.watch()()
	_, _ = io.CopyN(io.Discard, r.body, 4096)
}

// readEvents passes on each value of a JSON body, or each event of a server-sent stream.
// The first byte tells which it is, since servers mislabel replies and some ignore a request to stream.
func readEvents(r *watchedReader, decoder Decoder) error {
	decode := func(data []byte) error {
		if r.patience > 0 && r.waited > r.patience/100 && content().Match(data) { // a fast stream is not searched at every event
			r.waited = 0
		}
		return decoder.Decode(data)
	}
	body := bufio.NewReader(r)
	for {
		first, _, err := body.ReadRune()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case first <= ' ' || first == '\uFEFF':
			continue
		}
		_ = body.UnreadRune()
		if first == '{' {
			return readValues(body, decode)
		}
		return readSSE(body, decode)
	}
}

func readValues(body io.Reader, decode func([]byte) error) error {
	values := json.NewDecoder(body)
	for {
		var value json.RawMessage
		if err := values.Decode(&value); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return Malformed(err)
		}
		if err := decode(value); err != nil {
			return err
		}
	}
}

func readSSE(body io.Reader, decode func([]byte) error) error {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxReplyBytes)
	var data, name []byte
	dispatch := func() error {
		event, kind := bytes.TrimSpace(data), string(bytes.TrimSpace(name))
		data, name = data[:0], name[:0]
		switch {
		case kind == "error":
			_ = decode(event) // for any usage that it holds
			return ErrorEvent(bytes.Clone(event))
		case len(event) == 0, kind == "ping", kind == "keepalive":
			return nil
		case string(event) == "[DONE]":
			return ErrFinished
		}
		return decode(event)
	}
	framed := false
	for lines.Scan() {
		field, value, found := bytes.Cut(lines.Bytes(), []byte(":"))
		switch {
		case string(field) == "data":
			data, framed = append(append(data, value...), '\n'), true
		case string(field) == "event":
			name, framed = append(name[:0], value...), true
		case len(field) == 0 && found: // a comment
			framed = true
		case len(field) == 0:
			if err := dispatch(); err != nil {
				return err
			}
		}
	}
	if err := lines.Err(); err != nil {
		return err
	}
	if !framed {
		return errNoEvents
	}
	return dispatch()
}

// Malformed describes an event that cannot be decoded. Skipping it could lose part of an answer.
func Malformed(err error) error { return fmt.Errorf("the reply is cut or malformed: %w", err) }
