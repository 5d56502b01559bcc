package embedder_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent/config"
)

// serve is all that a service needs for the command's behaviour.
func serve(ctx context.Context, file, task string) (*architect.Session, error) {
	a, err := config.Open(ctx, config.Sources{Files: []string{file}})
	if err != nil {
		return nil, err
	}
	defer a.Close()
	return architect.Ask(ctx, a, task)
}

func TestAServiceObeysTheTeamsRules(t *testing.T) {
	is, dir := is.New(t), project(t)
	replies := make(chan string, 3)
	for _, name := range []string{"deploy.yml", "notes.txt"} {
		args := fmt.Sprintf(`{"path": %q, "content": "more", "mode": "append"}`, name)
		replies <- fmt.Sprintf(`{"tool_calls": [{"function": {"name": "write_file", "arguments": %q}}]}`, args)
	}
	replies <- `{"content": "Done."}`
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"choices": [{"message": %s}]}`, <-replies)
	}))
	defer model.Close()
	t.Setenv("ARCHITECT_HOME", t.TempDir())
	t.Setenv("OPENAI_API_KEY", "not-a-real-key")
	own := filepath.Join(t.TempDir(), "service.yaml")
	is.NoErr(os.WriteFile(own, fmt.Appendf(nil, "llm: {model: gpt-4o, api_base: %q}\nworkspace: {root: %q}\nagents: {build: {confirm_mode: yolo}}", model.URL, dir), 0o600))
	is.NoErr(os.Mkdir(filepath.Join(dir, ".architect"), 0o755))
	is.NoErr(os.WriteFile(filepath.Join(dir, ".architect/config.yaml"), []byte("guardrails: {protected_files: [deploy.yml]}"), 0o600))

	session, err := serve(t.Context(), own, "scale up")
	is.NoErr(err)
	is.Equal(session.FilesChanged(), []string{"notes.txt"})
}
