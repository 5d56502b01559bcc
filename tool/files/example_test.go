package files_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/files"
	"github.com/architect-sdk/architect/tool/workspace"
)

func Example() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	_ = os.WriteFile(filepath.Join(dir, "app.ini"), []byte("port=80\r\n"), 0o644)
	ws, err := workspace.Open(dir)
	if err != nil {
		log.Fatal(err)
	}
	defer ws.Close()

	ctx := workspace.With(context.Background(), ws)
	result, _ := agent.Call(ctx, files.Edit(), tool.Call{Args: []byte(`{"path": "app.ini", "old_str": "80", "new_str": "443\ntls=on"}`)})
	content, _ := ws.ReadFile(ctx, "app.ini")
	fmt.Printf("%s\n%q\n", result.Text(), content)
	// Output:
	// Changed app.ini (+2 -1 lines)
	// "port=443\r\ntls=on\r\n"
}
