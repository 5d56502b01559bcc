//go:build !unix

package repomap

import "io/fs"

// stampOf gives no stamp where there is no change time to trust, so nothing is cached.
func stampOf(fs.File) string { return "" }
