// Service turns issues into patches over HTTP. For each issue it makes several attempts in copies of the project, and
// offers the best that passes the check. It streams events, and waits for approvals across restarts.
//
//	POST /tasks             {"issue": "..."}                     streams JSON lines; the last is the task's status
//	GET  /tasks/ID                                               gives the status, with any call that waits
//	POST /tasks/ID          {"pause": "...", "approved": true}   decides, and streams on; {} resumes a run that was cut off
//	GET  /tasks/ID/patch                                         gives the changes, for git apply
//	GET  /tasks/ID/report                                        gives Markdown for the pull request
//
// It needs a sandbox such as bubblewrap, ANTHROPIC_API_KEY, and the users' bearer tokens: SERVICE_TOKENS="ada=... bob=...".
package main

import (
	"flag"
	"log"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/provider/anthropic"
	"github.com/architect-sdk/architect/tool/shell"
)

func main() {
	address := flag.String("listen", "127.0.0.1:8080", "the address to listen on")
	project := flag.String("project", ".", "the project's folder")
	data := flag.String("data", "", "a folder for the sessions")
	check := flag.String("check", "go test ./...", "the command that a patch must pass")
	attempts := flag.Int("attempts", 3, "how many attempts to make at each issue")
	budget := flag.Float64("budget", 20, "the dollars that all tasks may spend together")
	flag.Parse()
	tokens := map[string]string{}
	for pair := range strings.FieldsSeq(os.Getenv("SERVICE_TOKENS")) {
		if name, token, _ := strings.Cut(pair, "="); token != "" {
			tokens[name] = token
		}
	}
	if len(tokens) == 0 || *data == "" || *attempts < 1 {
		log.Fatal(`give -data a folder and -attempts at least 1, and set SERVICE_TOKENS to "NAME=TOKEN ..."`)
	}

	// For several replicas, and a budget that outlasts a restart, take both from agent/postgres:
	// postgres.Open gives the store, and postgres.OpenAccount an account for cost.WithAccount.
	sessions, pool := store.Files(*data), cost.NewPool(*budget)

	sh, err := shell.New(shell.Config{})
	if err != nil {
		log.Fatal(err)
	}
	a, err := newAgent(settings{
		model: anthropic.New("claude-sonnet-5-5"), project: *project, check: sh.Check(*check, 10*time.Minute),
		attempts: *attempts, sessions: sessions, budget: pool,
	}, architect.WithAutonomy(sh))
	if err != nil {
		log.Fatal(err)
	}
	server := &http.Server{Addr: *address, Handler: newService(a, sessions, tokens), ReadHeaderTimeout: 10 * time.Second}
	log.Printf("listening on http://%s", server.Addr)
	log.Fatal(server.ListenAndServe())
}
