package clienttest_test

import (
	"errors"
	"strings"
	"syscall"
	"testing"

	"github.com/matryer/is"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

func chat(prompt string) openai.ChatCompletionNewParams {
	return openai.ChatCompletionNewParams{Model: "architect", Messages: []openai.ChatCompletionMessageParamUnion{openai.SystemMessage("Be brief."), openai.UserMessage(prompt)}}
}

func TestOpenAIClient(t *testing.T) {
	i := install(t)
	key, err := i.command("keys", "new", "ci").Output()
	i.NoErr(err)
	server, url := i.listen("serve", "--port", "0")
	client := openai.NewClient(option.WithBaseURL(url), option.WithAPIKey(strings.TrimSpace(string(key))))

	t.Run("models", func(t *testing.T) {
		is := is.New(t)
		page, err := client.Models.List(t.Context())
		is.NoErr(err)
		one, err := client.Models.Get(t.Context(), page.Data[0].ID)
		is.NoErr(err)
		is.Equal(one.ID, "architect")
	})

	t.Run("whole", func(t *testing.T) {
		is := is.New(t)
		reply, err := client.Chat.Completions.New(t.Context(), chat("read a.txt"))
		is.NoErr(err)
		is.Equal(reply.Choices[0].Message.Content, "It says alpha.")
		is.Equal(reply.Usage.TotalTokens, int64(220))
	})

	t.Run("errors", func(t *testing.T) {
		for status, c := range map[int]struct {
			prompt, code string
			options      []option.RequestOption
		}{
			400: {"", "invalid_request", nil},
			401: {"hi", "invalid_api_key", []option.RequestOption{option.WithAPIKey("arch-wrong")}},
			502: {"THEN FAIL", "upstream_error", nil},
		} {
			_, err := client.Chat.Completions.New(t.Context(), chat(c.prompt), c.options...)
			if got, ok := errors.AsType[*openai.Error](err); !ok || got.StatusCode != status || got.Code != c.code || strings.Contains(got.RawJSON(), "secret") {
				t.Errorf("want %d, got %v", status, err)
			}
		}
	})

	t.Run("an error in a stream", func(t *testing.T) {
		stream := client.Chat.Completions.NewStreaming(t.Context(), chat("BE SLOW THEN FAIL"))
		defer stream.Close()
		for stream.Next() {
			is.New(t).Equal(stream.Current().Choices[0].FinishReason, "")
		}
		is.New(t).True(stream.Err() != nil)
	})

	t.Run("streamed, through a SIGTERM", func(t *testing.T) {
		is := is.New(t)
		request := chat("BE SLOW")
		request.StreamOptions.IncludeUsage = openai.Bool(true)
		stream := client.Chat.Completions.NewStreaming(t.Context(), request)
		defer stream.Close()
		is.NoErr(server.Process.Signal(syscall.SIGTERM))
		var whole openai.ChatCompletionAccumulator
		for stream.Next() {
			is.True(whole.AddChunk(stream.Current()))
		}
		is.NoErr(stream.Err())
		is.Equal([]string{whole.Choices[0].Message.Content, whole.Choices[0].FinishReason}, []string{"It says alpha.", "stop"})
		is.Equal(whole.Usage.TotalTokens, int64(220))
		is.NoErr(server.Wait())
	})
}
