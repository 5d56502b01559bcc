package remotetest_test

import (
	"testing"

	"github.com/architect-sdk/architect/tool/remote"
	"github.com/architect-sdk/architect/tool/remote/remotetest"
)

func ExampleConform() {
	testMyMachines := func(t *testing.T) { remotetest.Conform(t, remote.Podman(), "busybox") }
	_ = testMyMachines // in your package, this is a Test function
}
