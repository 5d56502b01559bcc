package agent_test

import (
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

func TestForkBeforeKeepsOnlyASummaryOfWhatItKeeps(t *testing.T) {
	is := is.New(t)
	session, places := agent.NewSession(), map[string]int{}
	for _, word := range []string{"one", "two", "three"} {
		places[word] = len(session.Messages())
		session.Say(word)
		is.NoErr(session.Append(provider.Message{Role: provider.Assistant, Parts: []tool.Part{{Text: "did " + word}}}))
		if word == "two" {
			is.NoErr(session.Compact("summary", 1))
		}
	}
	for word, want := range map[string][]string{"one": nil, "two": {"one", "did one"}, "three": {"two", "summary", "did two"}} {
		fork, err := session.ForkBefore(places[word])
		is.NoErr(err)
		var sent []string
		for _, message := range fork.View() {
			sent = append(sent, message.Text())
		}
		is.Equal(sent, want)
		is.True(fork.ID() != session.ID())
	}
	for _, notARequest := range []int{-1, 1, 99} {
		_, err := session.ForkBefore(notARequest)
		is.True(err != nil)
	}
	is.Equal(session.Answer(), "did three")
}
