package wire

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"
)

const (
	// A stream frames each token in a few hundred bytes, so this allows for the longest replies that models give.
	maxReplyBytes = 64 << 20
	maxErrorBytes = 64 << 10
)

var (
	// ErrFinished is what a [Decoder] returns for the last event.
	ErrFinished = errors.New("the reply is finished")

	errSilent   = errors.New("the server fell silent")
	errTooLarge = fmt.Errorf("the reply is larger than %d MB", maxReplyBytes>>20)
)

// A watchedReader gives up on a body that falls silent or never ends.
// Only time spent waiting for the server counts, so a slow listener causes no timeout.
type watchedReader struct {
	body     io.Reader
	patience time.Duration
	cancel   context.CancelCauseFunc
	total    int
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
	defer r.watch()()
	n, err := r.body.Read(p)
	r.total += n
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
func readEvents(r io.Reader, decode func([]byte) error) error {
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
	var data []byte
	dispatch := func() error {
		event := bytes.TrimSpace(data)
		data = data[:0]
		switch string(event) {
		case "":
			return nil
		case "[DONE]":
			return ErrFinished
		}
		return decode(event)
	}
	for lines.Scan() {
		if more, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
			data = append(append(data, more...), '\n')
		} else if len(lines.Bytes()) == 0 {
			if err := dispatch(); err != nil {
				return err
			}
		}
	}
	if err := lines.Err(); err != nil {
		return err
	}
	return dispatch()
}

// Malformed describes an event that cannot be decoded. Skipping it could lose part of an answer.
func Malformed(err error) error { return fmt.Errorf("the reply is cut or malformed: %w", err) }
