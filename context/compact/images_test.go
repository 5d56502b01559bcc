package compact_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/context/compact"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

func screenshot(n, size int) tool.Part {
	return tool.Part{Image: &tool.Image{MediaType: "image/png", Data: bytes.Repeat([]byte{byte(n)}, size)}}
}

// screenshotsIn returns the number of each screenshot, and their bytes together.
func screenshotsIn(parts []tool.Part) (numbers []byte, size int) {
	for _, part := range parts {
		if part.Image != nil {
			numbers = append(numbers, part.Image.Data[0])
			size += len(part.Image.Data)
		}
		if part.Result != nil {
			inner, innerSize := screenshotsIn(part.Result.Parts)
			numbers = append(numbers, inner...)
			size += innerSize
		}
	}
	return numbers, size
}

// A narrowServer takes a megabyte of images in one request. Its model asks for some screenshots, and then answers.
type narrowServer struct {
	wanted, taken int
	last          []byte
	summaries     int
}

func (n *narrowServer) Generate(ctx context.Context, request *provider.Request) (*provider.Response, error) {
	var parts []tool.Part
	for _, message := range request.Messages {
		parts = append(parts, message.Parts...)
	}
	numbers, size := screenshotsIn(parts)
	if size > 1_000_000 {
		return nil, &provider.Error{Fault: provider.ErrOverflow, Status: http.StatusRequestEntityTooLarge, Message: "Request Entity Too Large"}
	}
	if request.Source == provider.SourceSummary {
		n.summaries++
		return pt.Say("summary")(ctx, request)
	}
	n.last = numbers
	if n.taken == n.wanted {
		return pt.Say("finished")(ctx, request)
	}
	n.taken++
	return pt.Call("look", fmt.Sprintf(`{"n":%d,"bytes":300000}`, n.taken))(ctx, request)
}

func (n *narrowServer) agent() agent.Agent {
	look := tool.Func("look", "Looks.", func(_ context.Context, in sized) (tool.Result, error) {
		return tool.Result{Parts: []tool.Part{screenshot(in.N, in.Bytes)}}, nil
	}, tool.ReadOnly())
	return agent.Chain(agent.Step(n, agent.WithTools(look)), agent.Loop(0), compact.Summarize(n))
}

func TestTooManyBytesOfImagesCostOnlyTheOldestImages(t *testing.T) {
	is := is.New(t)
	server := &narrowServer{wanted: 8}
	s := agent.NewSession()
	s.Say(task)
	is.NoErr(server.agent().Run(t.Context(), s))
	is.Equal(server.last, []byte{6, 7, 8})
	is.Equal(server.summaries, 0)
	is.Equal(len(s.View()), len(s.Messages()))
}

func TestAnAttachmentThatIsTooLargeIsNamedAsTheCause(t *testing.T) {
	is := is.New(t)
	server := &narrowServer{wanted: 2}
	s := agent.NewSession()
	s.Say(task)
	is.NoErr(server.agent().Run(t.Context(), s))

	s.Say("and this one?", *screenshot(9, 2_000_000).Image)
	err := server.agent().Run(t.Context(), s)
	is.True(errors.Is(err, provider.ErrRequest))
	is.True(strings.Contains(err.Error(), "the images and documents are too large"))
	is.Equal(server.summaries, 0)

	s.Say("go on without it")
	is.NoErr(server.agent().Run(t.Context(), s))
	is.Equal(server.last, []byte{1, 2})
}
