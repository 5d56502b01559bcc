package provider_test

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/ollama"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

func replayed(t *testing.T, p provider.Provider, request *provider.Request) bool {
	t.Helper()
	response, err := p.Generate(t.Context(), request)
	is.New(t).NoErr(err)
	return response.Replayed
}

func entries(dir string) []string {
	paths, _ := filepath.Glob(filepath.Join(dir, "reply-*"))
	return paths
}

func TestAHitIsFreeAndPrivate(t *testing.T) {
	is := is.New(t)
	dir, m := filepath.Join(t.TempDir(), "cache"), model("m")
	is.True(!replayed(t, provider.Cache(m, dir, 0), prompt("Hi.")))
	var heard []provider.Progress
	response, err := provider.Cache(m, dir, 0).Generate(t.Context(), listen(&heard))
	is.NoErr(err)
	is.True(response.Replayed && m.calls == 1 && response.Message.Text() == "m" && response.Model == m.model && heard[0].Text == "m")
	is.Equal(response.Usage, provider.Usage{Input: 7, Billed: true})
	for _, path := range append(entries(dir), dir) {
		info, err := os.Stat(path)
		is.NoErr(err)
		is.True(info.Mode().Perm()&0o077 == 0 || runtime.GOOS == "windows")
	}
}

func TestTheKeyCoversEverything(t *testing.T) {
	is := is.New(t)
	m := model("m")
	p := provider.Cache(m, t.TempDir(), time.Hour)
	request := prompt("Hi.")
	setup := func(option provider.Option) func() {
		return func() { m.model = ollama.New("m", option).Describe(t.Context(), nil) }
	}
	for _, change := range []func(){
		func() {},
		func() { request.System = "s" },
		func() { request.Tools = []tool.Spec{{Name: "t"}} },
		func() { request.Tools[0].Schema = tool.SchemaFor[struct{ N int }]() },
		func() { request.ToolsOff = true },
		func() { request.MaxTokens = 9 },
		func() { request.Temperature = new(0.0) },
		func() { request.Messages[0].Parts[0] = tool.Part{Image: &tool.Image{Data: []byte{1}}} },
		func() { request.Messages[0].Parts[0].Image.Data[0] = 2 },
		func() { m.model.Provider = "other" },
		setup(provider.WithBaseURL("")), setup(provider.WithBaseURL("http://b.test")), setup(provider.WithEffort("high")),
	} {
		change()
		is.True(!replayed(t, p, request))
		is.True(replayed(t, p, request))
	}
}

func TestWhatIsNotStored(t *testing.T) {
	partial := func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		response, err := providertest.Say("half")(ctx, request)
		response.Message.Partial = true
		return response, err
	}
	for name, p := range map[string]provider.Provider{
		"a failure":             &named{model: provider.Model{Name: "m"}, fault: provider.ErrUnavailable},
		"an empty reply":        providertest.New(providertest.Say(" ")),
		"a partial reply":       providertest.New(partial),
		"broken arguments":      providertest.New(providertest.Call("f", `{"a`)),
		"a nameless provider":   providertest.Say("hi"),
		"another model's reply": provider.Failover(&named{model: provider.Model{Name: "m"}, fault: provider.ErrUnavailable}, model("spare")),
	} {
		dir := t.TempDir()
		if _, _ = provider.Cache(p, dir, 0).Generate(t.Context(), prompt("Hi.")); len(entries(dir)) > 0 {
			t.Errorf("%s was stored", name)
		}
	}
}

func TestACallWithoutArgumentsIsReplayed(t *testing.T) {
	is := is.New(t)
	p := provider.Cache(providertest.New(providertest.Call("f", "")), t.TempDir(), 0)
	is.True(!replayed(t, p, prompt("Hi.")))
	response, err := p.Generate(t.Context(), prompt("Hi."))
	is.NoErr(err)
	is.Equal(string(response.Message.Calls()[0].Args), "{}")
}

func TestBadAndOldEntriesAreMisses(t *testing.T) {
	is := is.New(t)
	dir := t.TempDir()
	p := provider.Cache(model("m"), dir, time.Hour)
	is.True(!replayed(t, p, prompt("Hi.")))
	path := entries(dir)[0]
	good, err := os.ReadFile(path)
	is.NoErr(err)
	for _, content := range []string{"", "null", `{"version":1}`, string(good[:len(good)/2]), strings.Replace(string(good), `"version":1`, `"version":2`, 1)} {
		is.NoErr(os.WriteFile(path, []byte(content), 0o600))
		is.True(!replayed(t, p, prompt("Hi.")))
		is.True(replayed(t, p, prompt("Hi.")))
	}
	old := time.Now().Add(-2 * time.Hour)
	is.NoErr(os.Chtimes(path, old, old))
	is.True(!replayed(t, p, prompt("Hi.")))

	is.NoErr(os.Chtimes(path, old, old))
	is.True(!replayed(t, provider.Cache(model("m"), dir, time.Hour), prompt("Other.")))
	is.Equal(len(entries(dir)), 1) // the expired one was swept

	is.True(!replayed(t, provider.Cache(model("m"), entries(dir)[0], 0), prompt("Hi."))) // a folder that cannot be made costs no reply
}

func TestClearCacheLeavesOtherFiles(t *testing.T) {
	is := is.New(t)
	dir := t.TempDir()
	is.True(!replayed(t, provider.Cache(model("m"), dir, 0), prompt("Hi.")))
	mine := filepath.Join(dir, "reply-draft.json")
	is.NoErr(os.WriteFile(mine, nil, 0o600))
	n, err := provider.ClearCache(dir)
	is.True(n == 1 && err == nil)
	is.Equal(entries(dir), []string{mine})
	n, err = provider.ClearCache(filepath.Join(dir, "missing"))
	is.True(n == 0 && err == nil)
}
