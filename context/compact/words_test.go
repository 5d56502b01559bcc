package compact_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/context/compact"
	"github.com/architect-sdk/architect/provider"
	pt "github.com/architect-sdk/architect/provider/providertest"
)

func rulesIn(messages []provider.Message) (rules []string) {
	for _, message := range messages {
		rules = append(rules, regexp.MustCompile(`RULE-\d+`).FindAllString(message.Text(), -1)...)
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}

// faithful is a summariser that keeps every rule that it is shown.
func faithful(ctx context.Context, request *provider.Request) (*provider.Response, error) {
	return pt.Say(strings.Join(rulesIn(request.Messages), " "))(ctx, request)
}

// chat says one rule a turn, with so many bytes around it, until the last turn or an error.
func chat(ctx context.Context, summarise pt.Reply, turns, padding int) (s *agent.Session, said int, err error) {
	model, s := &reader{bytes: 2000, summarise: summarise}, agent.NewSession()
	a := agent.Chain(agent.Step(model, agent.WithTools(read)), agent.Loop(0), compact.Summarize(model, compact.WithLimit(4000)))
	for ; said < turns && err == nil; said++ {
		model.steps = 2
		s.Say(fmt.Sprintf("%[1]s RULE-%02[2]d %[1]s", strings.Repeat("x", padding/2), said))
		err = a.Run(ctx, s)
	}
	return s, said, err
}

func TestTheUsersWordsAreNeverDroppedUnsummarised(t *testing.T) {
	calls := 0
	flaky := func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		if calls++; calls%2 == 0 {
			return nil, errors.New("down")
		}
		return faithful(ctx, request)
	}
	for name, c := range map[string]struct {
		summarise pt.Reply
		padding   int
	}{
		"they fit, and no summary comes":       {pt.Fail(errors.New("down")), 20},
		"they fit, and the summary lacks them": {pt.Say("Read files."), 20},
		"they outgrow the window":              {faithful, 1500},
		"and every other summary fails":        {flaky, 600},
	} {
		t.Run(name, func(t *testing.T) {
			is := is.New(t)
			s, _, err := chat(t.Context(), c.summarise, 40, c.padding)
			is.NoErr(err)
			is.Equal(len(rulesIn(s.View())), 40)
		})
	}
}

func TestWordsThatFitNeitherWayStopTheRunUntilASummaryComes(t *testing.T) {
	is := is.New(t)
	s, said, err := chat(t.Context(), pt.Fail(errors.New("down")), 40, 1500)
	is.True(errors.Is(err, agent.ErrContextFull))
	is.Equal(len(rulesIn(s.View())), said)

	model := &reader{summarise: faithful}
	is.NoErr(agent.Chain(agent.Step(model), agent.Loop(0), compact.Summarize(model, compact.WithLimit(2000))).Run(t.Context(), s))
	is.Equal(len(rulesIn(s.View())), said)
}
