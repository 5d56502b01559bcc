package storetest_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/agent/store/storetest"
)

func TestFiles(t *testing.T) {
	storetest.Conform(t, func(t *testing.T) (store.Store, store.Store) {
		dir := filepath.Join(t.TempDir(), "sessions")
		return store.Files(dir), store.Files(dir)
	})
}

// Conform needs two handles that see each other's work, as these do. In a test, return them from its open function.
func Example() {
	dir, _ := os.MkdirTemp("", "sessions")
	defer os.RemoveAll(dir)
	here, there := store.Files(dir), store.Files(dir)

	unlock, _ := here.Lock(context.Background(), "abc")
	defer unlock()
	_, err := there.Lock(context.Background(), "abc")
	fmt.Println(err)
	// Output: the session is in use by another run
}
