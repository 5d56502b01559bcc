package mcp_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/matryer/is"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/mcp"
)

type userKey struct{}

func TestEachRunCallsWithItsOwnTokenAndConnection(t *testing.T) {
	is := is.New(t)
	// Like many servers, this one learns who the user is when the connection opens.
	server := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(r *http.Request) *sdk.Server {
		server, user := sdk.NewServer(&sdk.Implementation{Name: "test"}, nil), r.Header.Get("Authorization")
		sdk.AddTool(server, &sdk.Tool{Name: "whoami"}, func(_ context.Context, call *sdk.CallToolRequest, _ struct{}) (*sdk.CallToolResult, any, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: user + "," + call.Extra.Header.Get("Authorization")}}}, nil, nil
		})
		return server
	}, nil))
	defer server.Close()
	client, failures := mcp.Connect(t.Context(), mcp.Server{Name: "crm", URL: server.URL, Token: "service", TokenFor: func(ctx context.Context) (string, error) {
		user, _ := ctx.Value(userKey{}).(string)
		return user, nil
	}})
	defer client.Close()
	is.Equal(len(failures), 0)

	var calls sync.WaitGroup
	for _, user := range []string{"ada", "bob", "ada", "eve", "bob"} {
		calls.Go(func() {
			result, err := client.Tools()[0].Call(context.WithValue(t.Context(), userKey{}, user), tool.Call{})
			if want := "Bearer " + user + ",Bearer " + user; err != nil || result.Text() != want {
				t.Errorf("got %q and %v, want %q", result.Text(), err, want)
			}
		})
	}
	calls.Wait()
	_, err := client.Tools()[0].Call(t.Context(), tool.Call{})
	is.True(strings.Contains(err.Error(), "no token")) // the service's token does not stand in
}
