package journal

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/host/git"
	"github.com/architect-sdk/architect/internal/host/scan"
)

// Each ref and its log are tiny files. To store thousands one by one would take seconds, and a block of the disk for
// each. So they are stored together, in a pack.
const (
	manyRefs     = 500
	mostRefs     = 100_000 // in one pack, which is built in memory
	largestOfRef = 2 << 10
)

func isOfRef(f scan.Fresh) bool {
	folder := host.GitFolderOf(f.Path)
	if folder == "" || !f.Node.Stamp.Mode.IsRegular() || f.Node.Stamp.Size > largestOfRef {
		return false
	}
	return strings.Contains(f.Path[len(folder):], "/refs/")
}

// packRefs stores the refs among some files, if they are many. It returns the files that are still to be stored.
func (k *keeper) packRefs(ctx context.Context, files []scan.Fresh) []scan.Fresh {
	refs := slices.DeleteFunc(slices.Clone(files), func(f scan.Fresh) bool { return !isOfRef(f) })
	if len(refs) < manyRefs {
		return files
	}
	for some := range slices.Chunk(refs, mostRefs) {
		k.pack(ctx, some)
	}
	return slices.DeleteFunc(files, func(f scan.Fresh) bool { return f.Node.Version.Exists() })
}

// pack gives their versions to the files that it has stored. The others then meet their fault again, and report it.
func (k *keeper) pack(ctx context.Context, files []scan.Fresh) {
	var mu sync.Mutex
	blobs, versions := map[string][]byte{}, map[*host.Node]host.Version{}
	_ = k.journal.each(ctx, files, func(r *reader, f scan.Fresh) error {
		version, content := r.load(f.Path, f.Node.Stamp)
		if version.Kind != host.Blob || len(content) > largestOfRef || len(k.secrets.own().finder.In(content)) > 0 {
			return nil
		}
		mu.Lock()
		defer mu.Unlock()
		blobs[version.Hash], versions[f.Node] = slices.Clone(content), version
		return nil
	})
	pack, index := git.WritePack(blobs)
	store, stem := k.journal.store, packsDir+"/refs-"+host.BlobHash(index)
	if store.put(stem+".pack", pack, false) != nil || store.put(stem+".idx", index, false) != nil {
		return
	}
	for node, version := range versions {
		node.Version = version
	}
}
