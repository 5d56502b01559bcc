package architect_test

import (
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

func TestToolChoiceAndSchemaReachOnlyTheirOwnRequests(t *testing.T) {
	is := is.New(t)
	inner := providertest.New(providertest.Say("three"))
	helper, err := architect.New(inner)
	is.NoErr(err)
	outer := providertest.New(providertest.Call("count", `{"task":"Count."}`), providertest.Say(`{"N":3}`), providertest.Say("Plain."))
	a, err := architect.New(outer, architect.WithTools(agent.AsTool("count", "Counts.", helper)), architect.WithStepOptions(agent.WithToolChoice("count")))
	is.NoErr(err)

	session := agent.NewSession()
	session.SayParts(tool.Part{Text: "How many?"}, tool.Part{Document: &tool.Document{Data: []byte("%PDF-")}})
	answer, err := architect.RunFor[struct{ N int }](t.Context(), a, session)
	is.NoErr(err)
	is.Equal(answer.N, 3)
	session.Say("And in words?")
	is.NoErr(a.Run(t.Context(), session))

	r := outer.Requests()
	is.Equal([]string{r[0].ToolChoice, r[1].ToolChoice, r[2].ToolChoice}, []string{"count", "", "count"})
	is.True(r[0].AnswerSchema != nil && r[1].AnswerSchema != nil && r[2].AnswerSchema == nil)
	is.True(inner.Requests()[0].AnswerSchema == nil)
	is.True(r[0].Messages[0].Parts[1].Document != nil)
}

func TestAModelThatKeepsMissingTheSchemaLosesItsTools(t *testing.T) {
	is := is.New(t)
	p := providertest.New(providertest.Say("three"), providertest.Say("3"), providertest.Say(`{"N":3}`))
	a, err := architect.New(p)
	is.NoErr(err)
	_, err = architect.AskFor[struct{ N int }](t.Context(), a, "How many?")
	is.NoErr(err)
	r := p.Requests()
	is.Equal([]bool{r[0].ToolsOff, r[1].ToolsOff, r[2].ToolsOff}, []bool{false, false, true})
}
