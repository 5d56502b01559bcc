package remotetest_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/architect-sdk/architect/tool/remote"
	"github.com/architect-sdk/architect/tool/remote/remotetest"
)

func ExampleConform() {
	testMyMachines := func(t *testing.T) { remotetest.Conform(t, remote.Podman(), "busybox") }
	_ = testMyMachines // in your package, this is a Test function
}

// One check is that an orphan removes itself. A machine passes that if its first process runs this line.
func Example() {
	fmt.Println(remote.Spec{Lifetime: time.Hour}.MainLine())
	// Output: trap exit TERM; sleep 3600 & wait $!
}
