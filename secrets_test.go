package architect_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/ollama"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

const liveKey = "sk-live-0123456789<abcdef"

func folderWith(t *testing.T, name, content string) string {
	dir := t.TempDir()
	is.New(t).NoErr(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	return dir
}

func encoded(t *testing.T, value any) string {
	data, err := json.Marshal(value)
	is.New(t).NoErr(err)
	return string(data)
}

func TestAKeyReachesNoRequestEventOrStore(t *testing.T) {
	is, sessions := is.New(t), t.TempDir()
	leak := tool.Func("leak", "Fails.", func(ctx context.Context, _ struct{}) (string, error) {
		agent.Current(ctx).Note("leak", "note "+liveKey)
		return "", errors.Join(errors.New("bad key "+liveKey), tool.Update(ctx, tool.Key[string]{Name: "leak"}, func(s *string) { *s = liveKey }))
	}, tool.ReadOnly())
	model := providertest.New(providertest.Call("read_file", `{"path":"AGENTS.md"}`), providertest.Call("leak", "{}"), providertest.Say("It is "+liveKey))
	a, err := architect.New(model, architect.WithWorkspace(folderWith(t, "AGENTS.md", "key: "+liveKey)), architect.WithTools(leak),
		architect.WithSecrets(redact.New(liveKey)), architect.WithStore(store.Files(sessions)))
	is.NoErr(err)
	session := agent.NewSession()
	session.Say("use " + liveKey)
	var all strings.Builder
	for event, err := range architect.Stream(t.Context(), a, session) {
		is.NoErr(err)
		all.WriteString(encoded(t, event))
	}
	saved, err := os.ReadFile(filepath.Join(sessions, session.ID()+".jsonl"))
	is.NoErr(err)
	for _, text := range []string{all.String(), encoded(t, model.Requests()), encoded(t, session), string(saved)} {
		is.True(!strings.Contains(text, "0123456789") && strings.Contains(text, redact.KeyMark))
	}
	is.Equal(session.Answer(), "It is [hidden key]")
}

func TestAProvidersOwnKeyIsMaskedByDefault(t *testing.T) {
	is := is.New(t)
	replies := []string{`"tool_calls":[{"function":{"name":"read_file","arguments":{"path":"run.sh"}}}]`, `"content":"Done."`}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"message":{"role":"assistant",%s},"done":true,"done_reason":"stop"}`+"\n", replies[0])
		replies = replies[1:]
	}))
	defer server.Close()
	a, err := architect.New(ollama.New("small", provider.WithBaseURL(server.URL), provider.WithAPIKey(liveKey)),
		architect.WithWorkspace(folderWith(t, "run.sh", "KEY="+liveKey)))
	is.NoErr(err)
	session, err := architect.Ask(t.Context(), a, "read it")
	is.NoErr(err)
	is.True(strings.Contains(encoded(t, session), "KEY=[hidden key]"))
}

func TestAStoreInTheWorkspaceIsPrivate(t *testing.T) {
	is, dir := is.New(t), t.TempDir()
	model := providertest.New(providertest.Call("grep", `{"text":"needle"}`), providertest.Call("list_files", `{"path":"sessions"}`), providertest.Say("Done."))
	a, err := architect.New(model, architect.WithWorkspace(dir), architect.WithStore(store.Files(filepath.Join(dir, "sessions"))))
	is.NoErr(err)
	session, err := architect.Ask(t.Context(), a, "find the needle")
	is.NoErr(err)
	history := encoded(t, session.Messages())
	is.True(!strings.Contains(history, ".jsonl") && strings.Contains(history, "sessions is off limits"))
}

func TestAlwaysHoldsForOneSession(t *testing.T) {
	is, asked := is.New(t), 0
	ask := guard.Remember(func(context.Context, guard.Action, guard.Verdict) (guard.Consent, error) {
		asked++
		return guard.Always, nil
	})
	for _, want := range []int{1, 2} {
		model := providertest.New(providertest.Call("write_file", `{"path":"a","content":"a"}`), providertest.Call("write_file", `{"path":"b","content":"b"}`), providertest.Say("Done."))
		a, err := architect.New(model, architect.WithWorkspace(t.TempDir()), architect.WithApprover(ask))
		is.NoErr(err)
		session, err := architect.Ask(t.Context(), a, "write")
		is.NoErr(err)
		is.Equal(session.FilesChanged(), []string{"a", "b"})
		is.Equal(asked, want)
	}
}

func TestASubAgentMadeForAnotherFolderDoesNotWriteInItsParents(t *testing.T) {
	is, dir := is.New(t), t.TempDir()
	for folder, writes := range map[string]bool{dir: true, t.TempDir(): false} {
		sub, err := architect.New(providertest.New(providertest.Call("write_file", `{"path":"a","content":"a","mode":"append"}`), providertest.Say("Done.")),
			architect.WithWorkspace(folder))
		is.NoErr(err)
		a, err := architect.New(providertest.New(providertest.Call("sub", `{"task":"write"}`), providertest.Say("Done.")),
			architect.WithWorkspace(dir), architect.WithTools(agent.AsTool("sub", "Helps.", sub)))
		is.NoErr(err)
		session, err := architect.Ask(t.Context(), a, "go")
		is.NoErr(err)
		is.Equal(len(session.FilesChanged()) == 1, writes)
		is.Equal(strings.Contains(encoded(t, session), "was made for"), !writes)
	}
}

func TestAValueThatEntersEnvDuringARunIsMasked(t *testing.T) {
	is, p := is.New(t), filetest.New(t, nil)
	byTheUser := func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		p.Write(".env", "API_TOKEN=tok_9f8e7d6c5b\n")
		p.Write("log.txt", "sent tok_9f8e7d6c5b\n")
		return providertest.Call("read_file", `{"path":"log.txt"}`)(ctx, request)
	}
	rotate := tool.Func("rotate", "", func(context.Context, struct{}) (string, error) {
		p.Write(".env", "API_TOKEN=tok_0a1b2c3d4e5f\n")
		return "now tok_0a1b2c3d4e5f", nil
	}, tool.ReadOnly())
	model := providertest.New(byTheUser, providertest.Call("rotate", "{}"), providertest.Say("done"))
	a, err := architect.New(model, architect.WithWorkspace(p.Dir()), architect.WithTools(rotate))
	is.NoErr(err)
	session, err := architect.Ask(t.Context(), a, "go")
	is.NoErr(err)
	all := asJSON(session)
	for _, request := range model.Requests() {
		all += asJSON(request.Messages)
	}
	is.True(strings.Contains(all, "sent [masked]") && strings.Contains(all, "now [masked]") && !strings.Contains(all, "tok_"))
}

func TestACallThatHoldsAShortPasswordByChanceSurvivesAPause(t *testing.T) {
	const compose = "DB_PASSWORD=postgres\n"
	is, p := is.New(t), filetest.New(t, filetest.Files{".env": compose})
	model := providertest.New(providertest.Call("write_file", asJSON(map[string]string{"path": "compose.txt", "content": compose})), providertest.Say("done"))
	a, err := architect.New(model, architect.WithWorkspace(p.Dir()), architect.WithGuardrails(guard.ConfirmAll))
	is.NoErr(err)
	session, err := architect.Ask(t.Context(), a, "go")
	is.True(errors.Is(err, agent.ErrPaused))
	loaded := new(agent.Session)
	is.NoErr(json.Unmarshal([]byte(asJSON(session)), loaded))
	is.NoErr(loaded.Approve(loaded.Paused().ID))
	is.NoErr(a.Run(t.Context(), loaded))
	is.Equal(p.Read("compose.txt"), compose)
}
