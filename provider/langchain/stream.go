package langchain

import (
	"bytes"
	"encoding/json"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/tmc/langchaingo/llms"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/internal/wire"
	"github.com/architect-sdk/architect/tool"
)

// A stream takes the chunks of one reply from langchaingo, which mixes pieces of tool calls into the text.
type stream struct {
	request *provider.Request

	mu           sync.Mutex
	began, ended bool
	text         strings.Builder
	id, name     string // of the latest call
}

func (s *stream) add(chunk []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended || len(chunk) == 0 {
		return
	}
	s.began = true
	var calls []struct {
		ID       string
		Function *struct{ Name, Arguments string }
	}
	if !bytes.HasPrefix(chunk, []byte(`[{"`)) || json.Unmarshal(chunk, &calls) != nil || calls[0].Function == nil {
		s.text.Write(chunk)
		wire.Emit(s.request, provider.TextDelta, string(chunk))
		return
	}
	for _, call := range calls {
		if call.Function == nil {
			continue
		}
		if call.Function.Name != "" {
			s.id, s.name = call.ID, call.Function.Name
		}
		wire.EmitArguments(s.request, s.id, s.name, call.Function.Arguments)
	}
}

// end keeps a client's own goroutine from reporting after the call has returned.
func (s *stream) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = true
}

// rest returns the part of the reply's text that has not been reported. A nil stream has reported none.
func (s *stream) rest(text string) string {
	if s == nil {
		return text
	}
	if rest, ok := strings.CutPrefix(text, s.text.String()); ok {
		return rest
	}
	return ""
}

// damaged reports whether langchaingo misread the stream. It ignores the index of a call, and so splits or mixes
// calls, and it finds nothing in the reply of a server that does not stream.
func (s *stream) damaged(reply wire.Reply) bool {
	if !s.began && reply.Reason == "" && len(reply.Parts) == 0 {
		return true
	}
	return reply.Ending == wire.Complete && reply.Reason != "" && slices.ContainsFunc(reply.Parts, func(part tool.Part) bool {
		return part.Call != nil && (part.Call.Name == "" || len(part.Call.Args) > 0 && !json.Valid(part.Call.Args))
	})
}

// alwaysGivesReasons knows langchaingo's own clients by their package, as importing them would link them.
func alwaysGivesReasons(model llms.Model) bool {
	t := reflect.TypeOf(model)
	if t == nil || t.Kind() != reflect.Pointer {
		return false
	}
	folder, name := path.Split(t.Elem().PkgPath())
	return folder == "github.com/tmc/langchaingo/llms/" && (name == "openai" || name == "anthropic")
}
