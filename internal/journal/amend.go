package journal

import (
	"context"
	"slices"
	"time"
)

// A Glance is a cheap look at some files, to learn whether a program that is handed them rewrites them.
type Glance struct {
	journal *Journal
	files   []glanced
}

type glanced struct {
	name    string
	stamp   stamp
	settled bool
	version Version
}

// Glance looks at files.
func (j *Journal) Glance(names []string) *Glance {
	g, now := &Glance{journal: j}, time.Now()
	for _, name := range names {
		f := glanced{name: name}
		f.stamp, _ = j.stampOf(name) // a file that is not there has the zero stamp
		f.settled = f.stamp.settled(now)
		if known, ok := j.glanced.Load(name); ok && known.(glanced).stamp == f.stamp {
			f = known.(glanced)
		} else if f.version, _ = j.Peek(name); f.settled {
			j.glanced.Store(name, f)
		}
		g.files = append(g.files, f)
	}
	return g
}

// Amend makes what changed since the glance part of each file's newest record, and returns those changes.
// A file that someone had changed before the glance is left out, so that undo still stops at it.
func (g *Glance) Amend(ctx context.Context, rules Rules) (amended []File, err error) {
	j, rewritten := g.journal, map[Path]glanced{}
	for _, f := range g.files {
		if now, _ := j.stampOf(f.name); now != f.stamp || !f.settled && !j.still(f) {
			rewritten[Path(f.name)] = f
		}
	}
	if len(rewritten) == 0 {
		return nil, nil
	}
	err = j.Exclusive(ctx, func() error {
		k := &keeper{journal: j, rules: rules}
		for _, id := range j.ids(undoStack) {
			r, err := j.readRecord(undoStack, id, rules)
			if err != nil || len(rewritten) == 0 || r.Version != formatVersion {
				return err
			}
			count := len(amended)
			for i, file := range r.Files {
				if before, ok := rewritten[file.Path]; ok && before.version.Same(file.After) {
					if r.Files[i].After, err = k.look(string(file.Path)); err != nil {
						return err
					}
					if r.Files[i].After != file.After {
						amended = append(amended, File{Path: file.Path, Before: file.After, After: r.Files[i].After, Class: file.Class})
					}
				}
				delete(rewritten, file.Path)
			}
			if len(amended) > count {
				if err := j.writeRecord(undoStack, r); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err == nil && len(amended) > 0 {
		err = j.Exclusive(ctx, func() error { return j.tellWatches(&Record{Files: slices.Clone(amended)}) })
	}
	return amended, err
}

func (j *Journal) still(f glanced) bool {
	now, _ := j.Peek(f.name)
	return now == f.version
}
