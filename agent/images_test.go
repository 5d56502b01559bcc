package agent_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

func imagesIn(request *provider.Request) (names []string) {
	for _, message := range request.Messages {
		for _, part := range message.Parts {
			if part.Result != nil && part.Result.Parts[0].Image != nil {
				names = append(names, string(part.Result.Parts[0].Image.Data))
			}
		}
	}
	return names
}

func TestARefusalCostsOnlyTheImagesAtFault(t *testing.T) {
	look := tool.Func("look", "", func(_ context.Context, in struct{ Name string }) (tool.Result, error) {
		return tool.Result{Parts: []tool.Part{{Image: &tool.Image{MediaType: "image/png", Data: []byte(in.Name)}}}}, nil
	})
	for _, c := range []struct {
		steps, complaint string
		most             int
		want             string
		refusals         int
	}{
		{"a bad b", "", 9, "a b", 1},
		{"a b,bad,c d", "", 9, "a b c d", 2},
		{"a bad,b,bad2", "", 9, "a b", 5},
		{"a b c d e", "Too many images: a request may have 2", 2, "d e", 1},
		{"a,b,c,d,e,f", "Too many images", 4, "c d e f", 2},
	} {
		t.Run(c.steps, func(t *testing.T) {
			is := is.New(t)
			steps, refusals, last := strings.Fields(c.steps), 0, ""
			model := provider.Func(func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
				sent := imagesIn(request)
				if len(sent) > c.most || slices.Contains(sent, "bad") || slices.Contains(sent, "bad2") {
					refusals++
					return nil, &provider.Error{Fault: provider.ErrRequest, Message: c.complaint + " (an image was refused)"}
				}
				last = strings.Join(sent, " ")
				if len(steps) == 0 {
					return pt.Say("done")(ctx, request)
				}
				var calls []pt.Reply
				for name := range strings.SplitSeq(steps[0], ",") {
					calls = append(calls, pt.Call("look", `{"Name":"`+name+`"}`))
				}
				steps = steps[1:]
				return pt.Together(calls...)(ctx, request)
			})
			s := saying("go")
			is.NoErr(looped(model, look).Run(t.Context(), s))
			s.Say("again") // what was learned holds for later runs
			is.NoErr(looped(model, look).Run(t.Context(), s))
			is.Equal(last, c.want)
			is.Equal(refusals, c.refusals)
		})
	}
}
