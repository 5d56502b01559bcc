// Gateway mounts an agent in a service of your own, as an OpenAI-compatible API below /agent, behind the service's
// own token. The model is scripted, so it runs without a key.
package main

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/gateway"
	"github.com/architect-sdk/architect/provider/providertest"
)

func service(token string) (http.Handler, error) {
	model := providertest.Say("It looks fine.") // or anthropic.New("claude-sonnet-4-6")
	reviewer, err := architect.New(model, architect.WithWorkspace("."), architect.WithProfile(agent.Review()))
	if err != nil {
		return nil, err
	}
	signedIn := func(r *http.Request) error {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1 {
			return errors.New("not signed in")
		}
		return nil
	}

	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "The rest of your service.") })
	mux.Handle("/agent/", http.StripPrefix("/agent", gateway.New(reviewer, signedIn,
		gateway.WithModel("reviewer"), gateway.WithErrorLog(func(err error) { log.Print(err) }))))
	return mux, nil
}

func main() {
	token := os.Getenv("SERVICE_TOKEN")
	if token == "" {
		log.Fatal("set SERVICE_TOKEN to the key that clients must send")
	}
	handler, err := service(token)
	if err != nil {
		log.Fatal(err)
	}
	server := &http.Server{Addr: "127.0.0.1:8080", Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	log.Printf("the clients' base URL is http://%s/agent/v1", server.Addr)
	log.Fatal(server.ListenAndServe())
}
