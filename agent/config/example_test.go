package config_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent/config"
)

func ExampleOpen() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"choices": [{"message": {"content": "Hello."}}]}`)
	}))
	defer server.Close()
	home, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(home)

	ctx := context.Background()
	a, err := config.Open(ctx, config.Sources{Home: home, APIKey: "any", Settings: []config.Setting{
		{Key: "llm.model", Value: "gpt-4o"}, {Key: "llm.api_base", Value: server.URL},
	}})
	if err != nil {
		log.Print(err)
		return
	}
	defer a.Close()
	session, err := architect.Ask(ctx, a, "Say hello.")
	fmt.Println(session.Answer(), err)
	// Output: Hello. <nil>
}
