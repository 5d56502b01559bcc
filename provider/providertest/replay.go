package providertest

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/atomicfile"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

const (
	recordingVersion = 1
	workspaceMark    = "{{workspace}}"
)

type recording struct {
	Version   int            `json:"version"`
	Model     provider.Model `json:"model"`
	Exchanges []exchange     `json:"exchanges"`
}

type exchange struct {
	Request  []passage       `json:"request"`
	Response json.RawMessage `json:"response"`
}

// A passage is one part of a request, as text that can be compared.
type passage struct {
	Place string `json:"place"`
	Text  string `json:"text"`
}

// A Recorder is a provider that keeps another's replies, for [Replay].
type Recorder struct {
	model provider.Provider

	mu        sync.Mutex
	recording recording
}

// Record wraps a real provider. Run an agent on the result, and then call [Recorder.Save]. Failed calls are not kept.
func Record(model provider.Provider) *Recorder {
	return &Recorder{model: model, recording: recording{Version: recordingVersion}}
}

// Describe names the wrapped provider's model.
func (r *Recorder) Describe(ctx context.Context, request *provider.Request) provider.Model {
	return provider.Describe(ctx, r.model, request)
}

// Generate asks the wrapped provider, and keeps the exchange.
func (r *Recorder) Generate(ctx context.Context, request *provider.Request) (*provider.Response, error) {
	response, err := r.model.Generate(ctx, request)
	if err != nil || response == nil {
		return response, err
	}
	kept, model := *response, r.Describe(ctx, request)
	kept.Model.Setup, model.Setup = "", "" // it may name a private host
	kept.Message.Parts, _ = redact.From(ctx).MaskParts(kept.Message.Parts)
	var reply bytes.Buffer
	if err := encode(&reply, kept); err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.recording.Model = model
	r.recording.Exchanges = append(r.recording.Exchanges, exchange{passagesOf(ctx, request), json.RawMessage(markWorkspace(ctx, reply.String()))})
	return response, nil
}

// Save writes the exchanges so far to a JSON file. It holds the prompts and all that the agent read, but no key.
func (r *Recorder) Save(path string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	var file bytes.Buffer
	if err := encode(&file, r.recording); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.Write(path, file.Bytes())
}

// encode leaves <, > and & as they are, which a call's arguments must keep.
func encode(to *bytes.Buffer, value any) error {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	return encoder.Encode(value)
}

// A Replayer is a provider that answers from a recording, with no network.
type Replayer struct {
	model   provider.Model
	ignored []*regexp.Regexp

	mu   sync.Mutex
	left []exchange
}

// A ReplayOption configures [Replay].
type ReplayOption func(*Replayer)

// WithIgnored lets text that matches one of the patterns differ from the recording, such as a random ID.
func WithIgnored(patterns ...*regexp.Regexp) ReplayOption {
	return func(r *Replayer) { r.ignored = append(r.ignored, patterns...) }
}

// Replay opens a recording. A request gets the reply of the recorded request that is equal to it. Requests may come in
// any order, and each reply is used once. If no recorded request is equal, the error is a [*Drift].
//
// These may differ: the workspace's path, dates, durations, the lines of the system prompt about the machine, and
// the patterns of [WithIgnored].
func Replay(path string, options ...ReplayOption) (*Replayer, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var stored recording
	if err := json.Unmarshal(textfile.ToUTF8(source), &stored); err != nil {
		return nil, fmt.Errorf("%s is not a recording: %w", path, err)
	}
	if stored.Version != recordingVersion {
		return nil, fmt.Errorf("%s has format %d, and this version reads %d", path, stored.Version, recordingVersion)
	}
	varying := regexp.MustCompile(`(?m)^(Workspace|Installed): .*$|\b\d{4}-\d\d-\d\d(T[\d:.]+Z?)?|\b\d+(\.\d+)? ?m?s\b`)
	r := &Replayer{model: stored.Model, left: stored.Exchanges, ignored: []*regexp.Regexp{varying}}
	for _, option := range options {
		option(r)
	}
	return r, nil
}

// Describe names the model that was recorded.
func (r *Replayer) Describe(context.Context, *provider.Request) provider.Model { return r.model }

// Left returns how many recorded replies have not been asked for. After a whole run it should be 0.
func (r *Replayer) Left() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.left)
}

// Generate plays the recorded reply to a request.
func (r *Replayer) Generate(ctx context.Context, request *provider.Request) (*provider.Response, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	now := passagesOf(ctx, request)
	r.mu.Lock()
	defer r.mu.Unlock()
	nearest, farthest := &Drift{Place: "the end of the recording", Now: "one more request"}, -1
	for i, e := range r.left {
		same, drift := r.compare(e.Request, now)
		if drift == nil {
			r.left = slices.Delete(r.left, i, i+1)
			return decode(ctx, e.Response)
		}
		if same > farthest {
			nearest, farthest = drift, same
		}
	}
	return nil, nearest
}

func decode(ctx context.Context, stored json.RawMessage) (*provider.Response, error) {
	var reply bytes.Buffer
	if err := json.Compact(&reply, stored); err != nil {
		return nil, err
	}
	source := reply.String()
	if ws := workspace.From(ctx); ws != nil {
		source = strings.ReplaceAll(source, workspaceMark, inJSON(ws.Dir()))
	}
	response := &provider.Response{}
	return response, json.Unmarshal([]byte(source), response)
}

// A Drift says where a request first differs from the nearest one in a recording. It is also a [provider.ErrRequest].
type Drift struct {
	// Place says where, as in "the system prompt, line 3" or "message 5 (tool), line 1".
	Place string
	// Recorded and Now are the two lines.
	Recorded, Now string
}

func (d *Drift) Error() string {
	return fmt.Sprintf("the run has drifted from its recording at %s:\n  recorded: %s\n  now:      %s", d.Place, text.Ends(d.Recorded, 600), text.Ends(d.Now, 600))
}

// Unwrap keeps a drift from being retried.
func (d *Drift) Unwrap() error { return provider.ErrRequest }

// compare returns how many passages are the same, and the first difference.
func (r *Replayer) compare(recorded, now []passage) (int, *Drift) {
	for i := range max(len(recorded), len(now)) {
		a, b := at(recorded, i), at(now, i)
		if a.Place != b.Place {
			return i, &Drift{Place: fmt.Sprintf("part %d of the request", i+1), Recorded: a.Place + ": " + a.Text, Now: b.Place + ": " + b.Text}
		}
		if a.Text == b.Text {
			continue
		}
		was, is := r.lines(a.Text), r.lines(b.Text)
		for line := range max(len(was), len(is)) {
			if at(was, line) != at(is, line) {
				return i, &Drift{Place: fmt.Sprintf("%s, line %d", a.Place, line+1), Recorded: at(was, line), Now: at(is, line)}
			}
		}
	}
	return len(now), nil
}

func (r *Replayer) lines(content string) []string {
	for _, pattern := range r.ignored {
		content = pattern.ReplaceAllLiteralString(content, "…")
	}
	return strings.Split(content, "\n")
}

func at[T any](list []T, i int) (item T) {
	if i < len(list) {
		return list[i]
	}
	return item
}

func passagesOf(ctx context.Context, request *provider.Request) []passage {
	passages := []passage{{"the system prompt", request.System}}
	for _, spec := range request.Tools {
		schema, _ := json.Marshal(spec.Schema) // a tool with a bad schema has been refused before
		passages = append(passages, passage{"the tool " + spec.Name, spec.Description + "\n" + string(schema)})
	}
	for i, message := range request.Messages {
		passages = append(passages, passage{fmt.Sprintf("message %d (%s)", i+1, message.Role), spell(message.Parts)})
	}
	for i := range passages {
		passages[i].Text = markWorkspace(ctx, passages[i].Text)
	}
	return passages
}

// spell writes parts as text. It leaves out reasoning and the ids of calls, which come from the recording anyway.
func spell(parts []tool.Part) string {
	var lines []string
	for _, part := range parts {
		switch {
		case part.Call != nil:
			var args bytes.Buffer
			_ = json.Compact(&args, part.Call.Args) // a history holds valid arguments only
			lines = append(lines, part.Call.Name+" "+args.String())
		case part.Result != nil:
			lines = append(lines, spell(part.Result.Parts))
		case part.Image != nil, part.Document != nil:
			data, _ := json.Marshal(part) // it is plain data
			lines = append(lines, fmt.Sprintf("[file %x]", sha256.Sum256(data)))
		case part.Reasoning == nil:
			lines = append(lines, part.Text)
		}
	}
	return strings.Join(lines, "\n")
}

func markWorkspace(ctx context.Context, content string) string {
	ws := workspace.From(ctx)
	if ws == nil {
		return content
	}
	return strings.NewReplacer(inJSON(ws.Dir()), workspaceMark, ws.Dir(), workspaceMark).Replace(content)
}

func inJSON(path string) string { return strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path) }
