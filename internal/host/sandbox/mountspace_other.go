//go:build !linux

package sandbox

import (
	"errors"
	"os"
	"sync"
)

// Only Linux has mount namespaces.
type mountSpace struct {
	namespaces
	mu       sync.Mutex
	overlays map[string]*overlay
}

func makeMounts(_, _ string) (*mountSpace, error)      { return nil, errors.ErrUnsupported }
func joinMounts(string, []string) (*mountSpace, error) { return nil, errors.ErrUnsupported }
func (*mountSpace) wayIn() string                      { return "" }
func (*mountSpace) close()                             {}
func (*mountSpace) inside(name string) string          { return name }
func (*mountSpace) isMounted(string) bool              { return false }
func (*mountSpace) mountOverlays([]layering)           {}
func (*mountSpace) asUser() []string                   { return nil }
func (*overlay) refresh()                              {}

func (*mountSpace) cover(files []string, _ func(string) (string, error)) []string { return files }

func (mountPlan) holdsFor(int, *mountSpace) bool { return false }

func fileInMemory() (*os.File, error) { return nil, errors.ErrUnsupported }
