package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// verbatimKey carries a structured result past the SDK as text. It would round a 64-bit id to the nearest float.
const verbatimKey = "architect/verbatim"

// An incoming is what a server sends, edited piece by piece before the SDK reads it.
type incoming struct {
	io.Closer
	pieces  *bufio.Scanner
	edit    func([]byte) []byte
	pending []byte
}

func edited(from io.ReadCloser, split bufio.SplitFunc, edit func([]byte) []byte) *incoming {
	pieces := bufio.NewScanner(from)
	pieces.Buffer(nil, sdk.DefaultMaxLineLength)
	pieces.Split(split)
	return &incoming{Closer: from, pieces: pieces, edit: edit}
}

func (in *incoming) Read(p []byte) (int, error) {
	for len(in.pending) == 0 {
		if in.pieces.Scan() {
			in.pending = in.edit(in.pieces.Bytes())
		} else if err := in.pieces.Err(); err == bufio.ErrTooLong { //nolint:errorlint // never wrapped
			return 0, fmt.Errorf("it sent a message of over %d MB", sdk.DefaultMaxLineLength>>20)
		} else if err != nil {
			return 0, err
		} else {
			return 0, io.EOF
		}
	}
	n := copy(p, in.pending)
	in.pending = in.pending[n:]
	return n, nil
}

// fromPipe passes on only the lines that are messages. Many servers also print banners and logs, which would end the session.
func fromPipe(replies io.ReadCloser) io.ReadCloser {
	return edited(replies, bufio.ScanLines, func(line []byte) []byte {
		line = bytes.TrimLeft(line, "\ufeff \t")
		var top struct{ JSONRPC string }
		if !bytes.HasPrefix(line, []byte("{")) || !bytes.Contains(line, []byte(`"jsonrpc"`)) || json.Unmarshal(line, &top) == nil && top.JSONRPC == "" {
			return nil
		}
		return slices.Concat(mend(line), []byte("\n"))
	})
}

func fromResponse(response *http.Response) io.ReadCloser {
	if kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); kind != "text/event-stream" {
		return edited(response.Body, scanAll, mend)
	}
	return edited(response.Body, bufio.ScanLines, func(line []byte) []byte {
		if data, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			return slices.Concat([]byte("data:"), mend(data), []byte("\n"))
		}
		return slices.Concat(line, []byte("\n"))
	})
}

func scanAll(data []byte, atEOF bool) (int, []byte, error) {
	if !atEOF || len(data) == 0 {
		return 0, nil, nil
	}
	return len(data), data, nil
}

// mend keeps the SDK from altering a call's structured result, and from dropping all its content over one odd item.
func mend(message []byte) []byte {
	var envelope, result map[string]json.RawMessage
	if json.Unmarshal(message, &envelope) != nil || json.Unmarshal(envelope["result"], &result) != nil {
		return message
	}
	changed := false
	var structured bytes.Buffer
	if json.Compact(&structured, result["structuredContent"]) == nil && structured.String() != "null" {
		result["structuredContent"], changed = encode(map[string]string{verbatimKey: structured.String()}), true
	}
	var items []json.RawMessage
	_ = json.Unmarshal(result["content"], &items) // other results have none
	for i, item := range items {
		if json.Unmarshal(fmt.Appendf(nil, `{"content":[%s]}`, item), new(sdk.CallToolResult)) != nil {
			items[i] = encode(&sdk.TextContent{Text: unknownContent})
			result["content"], changed = encode(items), true
		}
	}
	if !changed {
		return message
	}
	envelope["result"] = encode(result)
	return encode(envelope)
}

// encode is for values that were decoded from JSON, and so cannot fail.
func encode(value any) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}
