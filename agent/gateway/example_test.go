package gateway_test

import (
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/gateway"
	"github.com/architect-sdk/architect/provider/providertest"
)

func Example() {
	a := agent.Chain(agent.Step(providertest.New(providertest.Say("Hello."))), agent.Loop(10))
	server := httptest.NewServer(gateway.New(a, gateway.Loopback))
	defer server.Close()

	response, err := http.Post(server.URL+"/v1/chat/completions", "application/json",
		strings.NewReader(`{"messages": [{"role": "user", "content": "Hi"}]}`))
	if err != nil {
		log.Fatal(err)
	}
	defer response.Body.Close()
	var reply struct {
		Choices []struct{ Message struct{ Content string } }
	}
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Choices[0].Message.Content)
	// Output: Hello.
}
