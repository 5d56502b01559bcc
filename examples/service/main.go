// Service is an HTTP service that takes a coding task, streams its events, waits for approvals across restarts,
// and returns a patch. Each task works on its own copy of the project.
//
//	POST /tasks             {"task": "..."}                      streams JSON lines; the last is the task's status
//	GET  /tasks/ID                                               gives the status, with any call that waits
//	POST /tasks/ID          {"pause": "...", "approved": true}   decides, and streams on; {} resumes a run that was cut off
//	GET  /tasks/ID/patch                                         gives the changes, for git apply
//
// It needs ANTHROPIC_API_KEY, and SERVICE_TOKEN for clients to send as a bearer token.
package main

import (
	"flag"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/architect-sdk/architect/provider/anthropic"
)

func main() {
	address := flag.String("listen", "127.0.0.1:8080", "the address to listen on")
	project := flag.String("project", ".", "the folder that each task gets a copy of")
	data := flag.String("data", "", "a folder outside the project, for sessions and copies")
	flag.Parse()
	token := os.Getenv("SERVICE_TOKEN")
	if token == "" || *data == "" {
		log.Fatal("give -data a folder, and set SERVICE_TOKEN to the key that clients must send")
	}
	handler, err := newService(anthropic.New("claude-sonnet-4-6"), *project, *data, token)
	if err != nil {
		log.Fatal(err)
	}
	server := &http.Server{Addr: *address, Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	log.Printf("listening on http://%s", server.Addr)
	log.Fatal(server.ListenAndServe())
}
