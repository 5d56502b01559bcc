//go:build !linux || !(amd64 || arm64)

package sandbox

import "errors"

func (*box) useLandlock() error {
	return errors.New("it needs Linux on amd64 or arm64")
}
