package eval_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/eval"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/files"
	"github.com/architect-sdk/architect/tool/workspace"
)

const passVerdict = `{"completed": true, "confidence": 0.9}`

func judged(ctx context.Context, worker provider.Provider, check agent.Middleware, tools ...tool.Tool) (*agent.Session, error) {
	s := agent.NewSession()
	s.Say("the task")
	return s, agent.Chain(agent.Step(worker, agent.WithTools(tools...)), check, agent.Loop(10)).Run(ctx, s)
}

func TestOnlyAClearVerdictPasses(t *testing.T) {
	for reply, passes := range map[string]bool{
		passVerdict: true, "Fine.\n```json\n" + passVerdict + "\n```": true,
		`{"completed": true, "confidence": 0.5}`: false, `{"completed": false, "confidence": 1}`: false,
		`{"completed": true}`: false, `{"completed": "true", "confidence": 1}`: false, `{"completed": true, "confidence": 90}`: false,
		"Verdict: " + passVerdict: true, `<think>{"completed": false}</think>` + passVerdict: true, `{"completed":true,"confidence":1,"issues":"none"}`: true,
		`Mine is {"completed":false,"confidence":1}. A pass would be` + "\n```json\n" + passVerdict + "\n```": false,
		passVerdict + ` or rather {"completed":false}`:                                                        false, `{"example":` + passVerdict + "}": false,
		"Looks good to me!": false, "": false, "null": false,
	} {
		t.Run(reply, func(t *testing.T) {
			is := is.New(t)
			s, err := judged(t.Context(), providertest.New(providertest.Say("done")), eval.Judge(providertest.New(providertest.Say(reply))))
			is.Equal(err == nil, passes)
			is.Equal(errors.Is(err, agent.ErrCheckFailed), !passes)
			is.True(eval.LastVerdict(s) != nil)
		})
	}
}

func TestTheJudgeSeesTheWorkAndSendsIssuesBack(t *testing.T) {
	is := is.New(t)
	ws, err := workspace.Open(t.TempDir())
	is.NoErr(err)
	defer ws.Close()
	run := tool.Func("run_command", "", func(context.Context, struct{}) (string, error) { return "", errors.New("FAIL TestLogin") })
	worker := providertest.New(
		providertest.Together(providertest.Call("write_file", `{"path":"a","content":"new line\n"}`), providertest.Call("run_command", "")),
		providertest.Say("first try"), providertest.Say("second try"))
	judge := providertest.New(providertest.Say(`{"completed":false,"confidence":1,"issues":["login fails"]}`), providertest.Say("unreadable"), providertest.Say(passVerdict))
	s, err := judged(workspace.With(t.Context(), ws), worker, eval.Judge(judge, eval.WithSendBacks(2)), append(files.Tools(), run)...)
	is.NoErr(err)
	is.Equal(s.Answer(), "second try")
	is.Equal(s.Steps(), 3) // a send-back is not a new request
	for _, want := range []string{"the task", "first try", "+new line", "FAIL TestLogin"} {
		is.True(strings.Contains(judge.Requests()[0].Messages[0].Text(), want))
	}
	is.Equal(len(judge.Requests()[0].Tools), 0)
	sentBack := worker.Requests()[2].Messages[5]
	is.True(sentBack.Origin == "judge" && strings.Contains(sentBack.Text(), "login fails"))
	is.Equal(s.Spend()[1].Source, provider.SourceEval)
}

func TestAnAnswerOffItsSchemaGoesBackThreeTimes(t *testing.T) {
	is := is.New(t)
	schema := tool.SchemaFor[struct{ Score int }]()
	wrong := providertest.Say(`{"Score": "high"}`)
	worker := providertest.New(providertest.Say("prose"), wrong, providertest.Say("```json\n{\"Score\": 3}\n```"))
	s, err := judged(t.Context(), worker, eval.Schema(schema))
	is.NoErr(err)
	is.Equal(string(eval.JSON(s)), `{"Score": 3}`)
	is.True(strings.Contains(worker.Requests()[2].Messages[5].Text(), "integer"))

	s, err = judged(t.Context(), providertest.New(wrong, wrong, wrong, wrong), eval.Schema(schema))
	is.True(errors.Is(err, agent.ErrCheckFailed))
	is.Equal(eval.JSON(s), nil)
}

func TestTheJudgeSeesWhatAShortRequestRefersTo(t *testing.T) {
	is, judge := is.New(t), providertest.New(providertest.Say(passVerdict))
	s := agent.NewSession()
	s.Say("port the parser")
	s.Say("go on")
	is.NoErr(agent.Chain(agent.Step(providertest.New(providertest.Say("done"))), eval.Judge(judge)).Run(t.Context(), s))
	is.True(strings.Contains(judge.Requests()[0].Messages[0].Text(), "port the parser"))
}

func TestWhatDoesNotDecodeGoesBackToo(t *testing.T) {
	is := is.New(t)
	worker := providertest.New(providertest.Say("null"), providertest.Say(`{"N": 1.0}`), providertest.Say(`{"N": 1}`))
	s, err := judged(t.Context(), worker, eval.SchemaFor[*struct{ N int }]())
	is.NoErr(err)
	is.Equal(string(eval.JSON(s)), `{"N": 1}`)
}

func ExampleJudgeFunc() {
	citesAFile := eval.JudgeFunc(func(_ context.Context, e eval.Evidence) (eval.Verdict, error) {
		return eval.Verdict{Completed: strings.Contains(e.Answer, ".go"), Confidence: 1, Issues: []string{"name the file"}}, nil
	}, eval.WithSendBacks(1))
	model := providertest.New(providertest.Say("In the auth code."), providertest.Say("In auth.go."))
	a := agent.Chain(agent.Step(model), citesAFile, agent.Loop(10))

	session := agent.NewSession()
	session.Say("Where is login?")
	err := a.Run(context.Background(), session)
	fmt.Println(session.Answer(), err)
	// Output: In auth.go. <nil>
}

func TestAnAnswerThatWasSentBackIsNotTheResult(t *testing.T) {
	is := is.New(t)
	s := agent.NewSession()
	s.Say("the task")
	failing := eval.Gate{Name: "tests", Check: func(context.Context) error { return errors.New("FAIL") }}
	worker := providertest.New(providertest.Say("true"), providertest.Say("I ran out of steps"))
	err := agent.Chain(agent.Step(worker), eval.Gates(failing), eval.SchemaFor[bool](), agent.Loop(1)).Run(t.Context(), s)
	is.True(errors.Is(err, agent.ErrMaxSteps))
	is.Equal(string(eval.JSON(s)), "")
}

func TestAVerdictThatWasCutShortIsNoPass(t *testing.T) {
	cut := provider.Func(func(ctx context.Context, request *provider.Request) (*provider.Response, error) {
		response, err := providertest.Say(passVerdict+" On second thoughts")(ctx, request)
		response.Message.Partial = true
		return response, err
	})
	_, err := judged(t.Context(), providertest.New(providertest.Say("done")), eval.Judge(cut))
	is.New(t).True(errors.Is(err, agent.ErrCheckFailed))
}
