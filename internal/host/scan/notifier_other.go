//go:build !linux

package scan

// A notifier is never made here, so each scan looks at everything.
type notifier struct{}

func newNotifier(int) *notifier                { return nil }
func (*notifier) close()                       {}
func (*notifier) isFull() bool                 { return true }
func (*notifier) add(_, _ string, _ bool) bool { return false }
func (*notifier) drain(func(string)) bool      { return false }
