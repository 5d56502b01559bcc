package journal

import (
	"context"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/architect-sdk/architect/internal/host"
)

const (
	// epochName is an item that changes with each clean-up. It tells other processes that their last scan may name
	// content that is gone.
	epochName       = "epoch"
	collectEvery    = 100 // records
	collectInterval = 24 * time.Hour
)

func (j *Journal) epoch() string {
	data, _ := read(j.store, epochName) // a new store has none
	return string(data)
}

func (j *Journal) newEpoch() {
	j.snapshot.epoch = strconv.FormatInt(time.Now().UnixNano(), 10)
	clear(j.states)
	_ = j.store.put(epochName, []byte(j.snapshot.epoch), false) // with no room for this, the next write fails too
}

// collectIfDue cleans up now and then, as it costs as much as reading every record.
func (j *Journal) collectIfDue(r *record) {
	last, err := strconv.ParseInt(j.epoch(), 10, 64)
	if err != nil {
		j.newEpoch()
		j.removeOrphans()
		return
	}
	j.added += weight(r)
	// A long request is cleaned up ever more rarely, as none of its records can go.
	every := max(collectEvery, j.live/2/collectEvery*collectEvery)
	if r.ID > 0 && r.ID%every == 0 || j.added > maxRecordBytes/4 || time.Since(time.Unix(0, last)) > collectInterval {
		j.added = 0
		j.collect()
	}
}

// weight returns how many bytes of old content a record may be keeping.
func weight(r *record) (bytes int64) {
	for _, change := range r.Changes {
		if change.Before.Kind == host.Blob || change.Before.Size <= maxRecordBytes {
			bytes += change.Before.Size
		}
	}
	return bytes
}

// A liveSet holds the hashes of the blobs, and the names of the whole items, that something still needs.
type liveSet map[string]bool

func (live liveSet) add(versions ...host.Version) {
	for _, v := range versions {
		if item := wholeItem(v); item != "" {
			live[item] = true
		} else {
			live[v.Hash] = true
		}
	}
}

func (live liveSet) addChanges(changes []host.Change) {
	for _, change := range changes {
		live.add(change.Before, change.After)
	}
}

// collect drops the oldest records past the limits, and then all content that nothing needs.
// If anything cannot be listed or read, it deletes no content: that thing might need any of it.
func (j *Journal) collect() {
	live := liveSet{}
	j.live = 0
	if j.trim(transactions, live) != nil || j.trim(reverts, live) != nil || j.markOpen(live) != nil || j.markScans(live) != nil {
		return
	}
	j.newEpoch()
	if j.sweepBlobs(live) == nil {
		j.sweepGit(live)
	}
	j.removeOrphans()
}

// trim drops the requests whose records are all past the limits, and marks what the others need.
func (j *Journal) trim(s stack, live liveSet) error {
	entries, err := j.entries(s)
	if err != nil {
		return err
	}
	within := map[string]bool{} // requests
	var count int
	var bytes int64
	for i, e := range entries {
		room := count < maxRecords && i < 4*maxRecords && bytes <= maxRecordBytes
		if !room && !within[e.request] && e.state != host.Held {
			j.store.remove(e.name())
			continue
		}
		r, err := j.readRecord(e)
		if err != nil {
			return err
		}
		within[e.request] = true
		live.addChanges(r.Changes)
		bytes += weight(r)
		j.live++
		if e.state.InForce() || s == reverts {
			count++
		}
	}
	return nil
}

func (j *Journal) markOpen(live liveSet) error {
	open, err := j.pendings()
	for _, p := range open {
		live.addChanges(p.Changes)
		live.add(slices.Collect(maps.Values(p.Others))...)
		for _, repo := range p.Repos {
			live[repo.State], live[repo.Index] = true, true
		}
	}
	return err
}

func (j *Journal) markScans(live liveSet) error {
	if tree := j.baseline(); tree != nil && tree != j.snapshot.tree {
		if err := j.writeManifest(tree); err != nil {
			return err
		}
	}
	names, err := j.store.list(manifestsDir)
	if err != nil {
		return err
	}
	for _, name := range names {
		data, err := read(j.store, manifestsDir+"/"+name)
		if err != nil {
			return err
		}
		tree, _ := decodeManifest(data) // nobody can use a damaged one
		tree.Walk(".", func(_ string, n *host.Node) bool {
			live.add(n.Version)
			return true
		})
	}
	return nil
}

// sweepBlobs deletes the blobs that are not live. It takes the others out of the set, as they need no copy of git's.
func (j *Journal) sweepBlobs(live liveSet) error {
	names, err := j.store.list(blobsDir)
	if err != nil {
		return err
	}
	for _, name := range names {
		if hash, ok := strings.CutSuffix(name, piecesSuffix); ok && live[hash] {
			pieces, err := j.store.piecesOf(hash)
			if err != nil {
				return err
			}
			for _, piece := range pieces {
				live[piece] = true
			}
		}
	}
	var stored []string
	for _, name := range names {
		hash := strings.TrimSuffix(strings.TrimSuffix(name, piecesSuffix), sealedSuffix)
		if live[hash] || live[blobName(name)] {
			stored = append(stored, hash)
		} else {
			j.store.remove(blobName(name))
		}
	}
	for _, hash := range stored {
		delete(live, hash)
	}
	for _, dir := range []string{pendingDir, string(transactions), string(reverts)} {
		names, _ := j.store.list(dir) // it was listed a moment ago
		for _, name := range names {
			if strings.HasSuffix(name, ".tmp") { // a killed process was writing it
				j.store.remove(dir + "/" + name)
			}
		}
	}
	return nil
}

// sweepGit deletes the objects and packs that are not live, and that hold no live blob.
func (j *Journal) sweepGit(live liveSet) {
	var packItems []string
	j.eachItem(gitDir, func(name string) {
		hash := strings.ReplaceAll(strings.TrimPrefix(name, gitDir), "/", "")
		switch {
		case strings.HasPrefix(name, packsDir+"/"):
			packItems = append(packItems, name)
		case live[name] || live[hash]:
			delete(live, hash)
		default:
			j.store.remove(name)
		}
	})
	packs := j.store.openPacks()
	needed := map[string]bool{}
	// Packs that are live anyway come first, so that no other is kept for a blob that they hold too.
	stems := slices.Collect(maps.Keys(packs))
	slices.SortFunc(stems, func(a, b string) int {
		return strings.Compare(strconv.FormatBool(live[b+".pack"]), strconv.FormatBool(live[a+".pack"]))
	})
	for hash := range live {
		if i := slices.IndexFunc(stems, func(stem string) bool { return packs[stem].Has(hash) }); i >= 0 {
			needed[stems[i]] = true
		}
	}
	j.store.closePacks()
	for _, name := range packItems {
		stem := strings.TrimSuffix(name, path.Ext(name))
		_, readable := packs[stem]
		unknown := !readable && j.store.has(stem+".pack") && j.store.has(stem+".idx")
		if !live[name] && !needed[stem] && !unknown {
			j.store.remove(name)
		}
	}
}

// eachItem visits the items below one of git's folders on the shelf. It passes over what cannot be listed.
func (j *Journal) eachItem(dir string, visit func(name string)) {
	names, _ := j.store.list(dir)
	for _, name := range names {
		if len(name) == 2 || name == "pack" {
			j.eachItem(dir+"/"+name, visit)
		} else {
			visit(dir + "/" + name)
		}
	}
}

// Clear implements [host.Journal]. It keeps the content that an open transaction needs.
func (j *Journal) Clear(ctx context.Context, rules host.Rules) error {
	return j.exclusive(ctx, rules, func() error {
		for _, s := range []stack{transactions, reverts} {
			entries, err := j.entries(s)
			if err != nil {
				return err
			}
			for _, e := range entries {
				j.store.remove(e.name())
			}
			j.store.remove(string(s) + ".last")
		}
		j.tree = nil
		if err := j.removeManifests(""); err != nil {
			return err
		}
		j.collect()
		return nil
	})
}
