package stub_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/stub"
	"github.com/architect-sdk/architect/tool"
)

func TestANoteSaysWhatWasThere(t *testing.T) {
	is, body := is.New(t), strings.Repeat(`+a line\n`, 40)
	for args, want := range map[string]string{
		`{"command":"cat > a <<EOF\n` + body + `"}`:       `{"command":"cat > a <<EOF\n[left out: 41 lines; recall id 7]"}`,
		`{"patch":"*** Add File: a.go\n` + body + `"}`:    `{"patch":"*** Add File: a.go\n[left out: 41 lines; recall id 7]"}`,
		`{"n":12345678901234567890,"new":"` + body + `"}`: `{"n":12345678901234567890,"new":"[left out: 40 lines; recall id 7]"}`,
	} {
		got := stub.Parts([]tool.Part{{Call: &tool.Call{Args: json.RawMessage(args)}}}, 7)[0].Call.Args
		is.Equal(string(got), want)
		is.True(stub.Find(got) != "" && stub.Find([]byte(args)) == "")
	}
	result := &tool.Result{Failed: true, Parts: []tool.Part{
		{Text: strings.Repeat("output\n", 99) + "[exit code 2]"}, {Image: &tool.Image{}}, {Text: "Use tabs.", Lasting: true},
	}}
	is.Equal(stub.Parts([]tool.Part{{Result: result}}, 8)[0].Result.Text(), "[left out: 100 lines, exit code 2; recall id 8]\n[left out: an image; recall id 8]\nUse tabs.")
	is.Equal(stub.Recall([]tool.Part{{Result: result}}), result.Parts[:2])
}

func TestAnImitationIsFoundToo(t *testing.T) {
	for args, want := range map[string]bool{`{"content":"[left out]"}`: true, `{"new":"a\n[Left out: 9 lines]"}`: true, `{"content":"names [left out] here"}`: false} {
		is.New(t).Equal(stub.Find([]byte(args)) != "", want)
	}
}
