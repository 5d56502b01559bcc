package guard_test

import (
	"context"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard"
	"github.com/architect-sdk/architect/tool"
)

// asksAfter gives a consent to one action, and returns a test for whether another is still asked about.
func asksAfter(t *testing.T, session *agent.Session, consent guard.Consent, first guard.Action) func(guard.Action, string) bool {
	asked := false
	approve := guard.Remember(func(context.Context, guard.Action, guard.Verdict) (given guard.Consent, _ error) {
		asked, given, consent = true, consent, guard.Once
		return given, nil
	})
	asks := func(action guard.Action, rule string) bool {
		asked = false
		is.New(t).NoErr(approve(session.Context(t.Context()), action, guard.Verdict{Decision: guard.Ask, Rule: rule}))
		return asked
	}
	asks(first, "confirm_mode")
	return asks
}

func TestAConsentForEditsCoversOnlyPlainEdits(t *testing.T) {
	is := is.New(t)
	change := func(name string, op tool.Op) guard.Action {
		return guard.Action{Call: tool.Call{Name: name}, Effect: tool.Effect{Changes: []tool.Change{{Op: op, Path: "a"}}}}
	}
	for _, consent := range []guard.Consent{guard.TurnEdits, guard.AllEdits} {
		session := agent.NewSession()
		asks, write := asksAfter(t, session, consent, change("edit_file", tool.Modify)), change("write_file", tool.Create)
		is.True(!asks(write, "confirm_mode"))
		is.True(asks(write, "migrations"))
		is.True(asks(change("delete_file", tool.Delete), "confirm_mode"))
		observed := write
		observed.Observed = true
		is.True(asks(observed, "confirm_mode"))
		session.Say("the next request")
		is.Equal(asks(write, "confirm_mode"), consent == guard.TurnEdits)
	}
}

func TestAPrefixCoversOnlyPlainCommandsOfItsKind(t *testing.T) {
	command := func(line string) guard.Action {
		effect, err := guard.CommandPolicy{}.Preview(t.Context(), tool.Command{Line: line})
		is.New(t).NoErr(err)
		return guard.Action{Effect: effect}
	}
	for _, c := range []struct {
		first, next string
		covered     bool
	}{
		{"go test ./a", "go test -run 'A|B' ./b", true},
		{"npm run build", "npm run build -- --watch", true},
		{"python3 -m pytest a.py", "python3 -m pytest", true},
		{"npm run build", "npm run deploy", false},
		{"go test ./a", "go build ./a", false},
		{"go test ./a", "go test ./a && touch b", false},
		{"go test ./a", "go test ./a\ntouch b", false},
		{"go test ./a", `go test "$(touch b)"`, false},
		{"go test ./a", "go test ./a > b", false},
		{"git diff", "git diff --output=b", false},
		{"git push origin a", "git push origin b", false},
		{"uv run pytest a.py", "uv run pytest b.py", true},
		{"uv run sh a.sh", "uv run sh b.sh", false},
		{"uv run python a.py", "uv run python -c 1", false},
		{"python3 -m pip list", "python3 -m pip install a", false},
		{"timeout 5 ls", "timeout 5 cat a", false},
		{"make test", "make test -j4 V=1", true},
		{"make test", "make test deploy", false},
		{"docker compose up", "docker compose up -d", true},
		{"docker compose up", "docker compose down -v", false},
		{"rm a", "rm a b", false},
		{"sh a.sh", "sh b.sh", false},
	} {
		if asks := asksAfter(t, agent.NewSession(), guard.Prefix, command(c.first)); asks(command(c.next), "confirm_mode") == c.covered {
			t.Errorf("after %q, %q: want covered = %v", c.first, c.next, c.covered)
		}
	}
}
