package trust_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/guard/trust"
)

func Example() {
	home, _ := os.MkdirTemp("", "trust")
	defer os.RemoveAll(home)
	store := trust.NewStore(filepath.Join(home, "trust.json"))
	_ = store.Grant(context.Background(), ".", trust.File{Name: ".mcp.json", Content: "{}"})
	fmt.Println(store.Trusts(".", trust.File{Name: ".mcp.json", Content: "{}"}))
	fmt.Println(store.Trusts(".", trust.File{Name: ".mcp.json", Content: "{ changed }"}))
	// Output:
	// true <nil>
	// false <nil>
}

func TestTrustIsForOneFolderAndFailsClosed(t *testing.T) {
	is := is.New(t)
	path, dir, file := filepath.Join(t.TempDir(), "trust.json"), t.TempDir(), trust.File{Name: "a", Content: "x"}
	store := trust.NewStore(path)
	is.NoErr(store.Grant(t.Context(), dir, file))
	trusted, err := store.Trusts(t.TempDir(), file)
	is.True(!trusted && err == nil)
	is.NoErr(store.Grant(t.Context(), dir))
	trusted, err = store.Trusts(dir, file)
	is.True(!trusted && err == nil)
	for _, content := range []string{"{", `{"version": 2}`} {
		is.NoErr(os.WriteFile(path, []byte(content), 0o600))
		trusted, err = store.Trusts(dir, file)
		is.True(!trusted && err != nil && store.Grant(t.Context(), dir, file) != nil)
	}
}
