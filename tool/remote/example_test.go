package remote_test

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"path/filepath"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool/remote"
	"github.com/architect-sdk/architect/tool/shell"
)

// Any byte stream can lead to a workspace. Here both ends are in one process.
func Example() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	project := filepath.Join(dir, "project")
	_ = os.Mkdir(project, 0o755)
	near, far := net.Pipe()
	go func() { _ = remote.Serve(ctx, far, project, filepath.Join(dir, "home")) }()

	ws, err := remote.Open(ctx, remote.Stream(near))
	if err != nil {
		log.Fatal(err)
	}
	defer ws.Close()
	model := providertest.New(providertest.Call("write_file", `{"path": "hello.txt", "content": "hello\n"}`), providertest.Say("Done."))
	a, err := architect.New(model, architect.WithOpenWorkspace(ws))
	if err != nil {
		log.Fatal(err)
	}
	session, err := architect.Ask(ctx, a, "Write a greeting")
	fmt.Println(session.FilesChanged(), err)
	// Output: [hello.txt] <nil>
}

func ExampleProject() {
	ctx := context.Background()
	project := &remote.Project{
		Machines: remote.Docker(), Spec: remote.Spec{Image: "golang:1.26"},
		Repository: "https://example.com/shop.git", Ref: "main",
	}
	box, _ := sandbox.ForRemote(sandbox.Config{})
	commands, _ := shell.New(shell.Config{Runner: box})
	a, err := architect.New(providertest.New(), architect.WithWorkspacePerRun(), architect.WithAutonomy(commands))
	if err != nil {
		log.Fatal(err)
	}

	session := agent.NewSession()
	session.Say("Fix the failing test")
	if err := project.Wrap(a).Run(ctx, session); err != nil {
		log.Fatal(err)
	}
	if err := project.Push(ctx, session, "agent/fix-test"); err != nil {
		log.Fatal(err)
	}
}
