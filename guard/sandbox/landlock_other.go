//go:build !linux || !(amd64 || arm64)

package sandbox

import "errors"

func openLandlock() (launcher, error) {
	return nil, errors.New("it needs Linux on amd64 or arm64")
}
