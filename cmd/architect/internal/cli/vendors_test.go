package cli_test

import (
	"net/http"
	"strings"
	"testing"
)

func TestAttachments(t *testing.T) {
	w := newWorld(t)
	m := w.model(says("done"))
	w.stdin = "%PDF-1.4\n"
	w.task(0, m, "--attach", w.write("notes.txt", "\xff\xfeh\x00i\x00"), "--attach", "-")
	w.holds(m.last().body, `name=\"notes.txt\"`, `\nhi\n`, `"filename":"stdin.pdf"`)

	for want, args := range map[string][]string{
		"is not text":    {"run", "go", "--attach", w.write("a.bin", "\x00\x01\x02\x00\x00\x07")},
		"is empty":       {"run", "go", "--attach", w.write("empty.txt", "")},
		"is not a file":  {"run", "go", "--attach", "."},
		"only once":      {"run", "-", "--attach", "-"},
		"is not a PNG, ": {"run", "go", "--image", "notes.txt"},
	} {
		w.holds(w.exits(3, m.args(args...)...).err, want)
	}
}

func TestARejectedKeyIsTracedToItsSource(t *testing.T) {
	w := newWorld(t)
	m := w.model(fails(http.StatusUnauthorized))
	t.Setenv("OPENAI_API_KEY", testKey)
	t.Setenv("GOOGLE_API_KEY", testKey)
	w.holds(w.task(4, m).Error, "the key came from OPENAI_API_KEY")
	w.holds(w.task(4, m, "--api-key", testKey).Error, "the key came from --api-key")
	doctor := w.cli("doctor").out
	w.holds(doctor, "openai (OPENAI_API_KEY)", "gemini (GOOGLE_API_KEY)")
	w.True(!strings.Contains(doctor, testKey))
}

func TestHeadersGoOnlyToTheirOwnServer(t *testing.T) {
	w := newWorld(t)
	down, spare := w.model(fails(http.StatusServiceUnavailable)), w.model(says("done"))
	w.configure("llm:\n  headers: {Authorization: \"Bearer ${GATEWAY}\"}\n  extra_body: {seed: 7}\n  fallbacks: [{model: openai/m, api_base: %q}]", spare.url)
	w.holds(w.task(3, down).Error, "GATEWAY, which is not set")

	t.Setenv("GATEWAY", testKey)
	got := w.exits(0, down.args("run", "go")...)
	w.holds(down.last().key+down.last().body, testKey, `"seed":7`)
	w.True(!strings.Contains(spare.last().key+spare.last().body+got.err, testKey) && !strings.Contains(spare.last().body, "seed"))
	w.Equal(len(down.requests), 3) // with a fallback at hand, an overload is not waited out
}

func TestACloudIsUsedOnlyWhenItIsNamed(t *testing.T) {
	w := newWorld(t)
	t.Setenv("AZURE_OPENAI_API_KEY", testKey)
	w.holds(w.cli("doctor").out, "set OPENAI_API_KEY")
}

func TestAFilesKeyDoesNotFollowTheProviderFlag(t *testing.T) {
	w := newWorld(t)
	t.Setenv("TEAM_KEY", "team-key-0123456789")
	t.Setenv("OPENAI_API_KEY", testKey)
	m := w.model(says("ok"))
	for file, want := range map[string]string{
		"model: claude-sonnet-4-5": testKey, "provider: gemini": testKey, "provider: openrouter, model: openai/gpt-4o": testKey,
		"model: gpt-4o-mini": "team-key-0123456789", "provider: openai, model: claude-sonnet-4-5": "team-key-0123456789",
	} {
		w.configure("llm: {%s, api_key_env: TEAM_KEY}", file)
		w.task(0, m, "--provider", "openai")
		w.holds(m.last().key, want)
	}
}
