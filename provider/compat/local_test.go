package compat_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/compat"
	"github.com/architect-sdk/architect/provider/internal/wire/wiretest"
	"github.com/architect-sdk/architect/tool"
)

func TestALeadingThinkBlockIsReasoning(t *testing.T) {
	is := is.New(t)
	server := wiretest.Serve(t, wiretest.SSE(delta(`"content":"<th"`), delta(`"content":"ink>Hm.</thi"`), delta(`"content":"nk>\n\nYes"`), stop))
	streamed := map[provider.ProgressKind]string{}
	request := wiretest.Request()
	request.OnProgress = func(p provider.Progress) { streamed[p.Kind] += p.Text }
	response, err := compat.New("local", server.Option()).Generate(t.Context(), request)
	is.NoErr(err)
	is.Equal(response.Message.Text(), "Yes")
	is.Equal(streamed, map[provider.ProgressKind]string{provider.ReasoningDelta: "Hm.", provider.TextDelta: "Yes"})
}

func TestANoteAfterResultsKeepsTheRolesAlternating(t *testing.T) {
	server := wiretest.Serve(t, wiretest.SSE(delta(`"content":"ok"`), stop))
	call := provider.Message{Role: provider.Assistant, Parts: []tool.Part{{Call: &tool.Call{ID: "a", Name: "look"}}}}
	wiretest.Ask(t, compat.New("local", server.Option()), append(wiretest.Answered(call), provider.UserText("A note"))...)
	server.Sent("messages.4.role", `"assistant"`)
	server.Sent("messages.5.content", `"A note"`)
}

func TestEmptyDeltasDoNotHoldACallForEver(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for n := 0; r.Context().Err() == nil; n++ {
			if _, err := fmt.Fprintf(w, "data: {\"id\":\"%d\",\"choices\":[{\"delta\":{\"role\":\"assistant\",\"content\":\"\"}}]}\n\n", n); err != nil {
				return
			}
			w.(http.Flusher).Flush()
			time.Sleep(2 * time.Millisecond)
		}
	}))
	defer server.Close()
	_, err := compat.New("local", provider.WithBaseURL(server.URL), provider.WithTimeout(50*time.Millisecond)).Generate(t.Context(), wiretest.Request())
	is.New(t).True(errors.Is(err, provider.ErrTimeout))
}
