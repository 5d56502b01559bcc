package clienttest_test

import (
	"os/exec"
	"testing"

	"github.com/architect-sdk/architect/internal/issuertest"
)

func (i *installation) node(args ...string) {
	cmd := exec.CommandContext(i.t.Context(), "node", append([]string{"mcp-client.cjs"}, args...)...)
	cmd.Env = i.env
	if output, err := cmd.CombinedOutput(); err != nil {
		i.t.Fatalf("%v\n%s", err, output)
	}
}

func TestMCPClientOverStdio(t *testing.T) {
	i := install(t)
	i.node(append([]string{"stdio"}, i.command("mcp").Args...)...)
}

func TestMCPClientOverHTTP(t *testing.T) {
	const public = "https://agent.example/mcp"
	i, issuer := install(t), issuertest.New(t)
	_, url := i.listen("mcp", "--http", "127.0.0.1:0", "--issuer", issuer.URL, "--public-url", public)
	i.node("http", url+"/mcp", issuer.URL, issuer.Token(public, nil), issuer.Token(public, issuertest.Claims{"sub": "bob"}))
}
