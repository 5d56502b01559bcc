//go:build !linux

package process

import "errors"

// KeepPrivate works only on Linux.
func KeepPrivate() error { return errors.ErrUnsupported }
