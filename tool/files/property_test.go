package files_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// sample returns the same awkward project for the same seed.
func sample(t *testing.T, seed uint64, options ...workspace.Option) *filetest.Project {
	p := filetest.New(t, tree{
		"a": "one\ntwo\n", "crlf": "one\r\ntwo\r\n", "d/unended": "one", "d/e/empty": "", "bin": "one\x00\xff",
		"latin": "caf\xe9\none\n", "with space": "\uFEFFone\n",
	}, append(options, workspace.WithDelete())...)
	p.Must(os.Chmod(p.Path("a"), pick[os.FileMode](rand.New(rand.NewPCG(seed, 0)), 0o644, 0o755)))
	p.Link("link", "a")
	p.Link("door", "d")
	return p
}

// meddle makes the same random calls for the same seed, and returns which of them failed and what the reads gave.
func meddle(p *filetest.Project, seed uint64, afterEach func()) (log []string) {
	r := rand.New(rand.NewPCG(seed, 1))
	name := func() string {
		return pick(r, "a", "crlf", "d/unended", "d/e/empty", "d/e", "bin", "latin", "with space", "link", "door", "door/unended", "n/ew", "n", `q"ñ`, "a/below")
	}
	for range 25 {
		var t tool.Tool
		in := args{"path": name()}
		switch r.IntN(6) {
		case 0, 1:
			log = append(log, p.Call(read, in).Text())
			t, in["content"], in["mode"] = write, pick(r, "", "one\n", "x", "one\r\ny\r\n", "\x00one"), pick(r, "overwrite", "append")
		case 2:
			t, in["old_str"], in["new_str"] = edit, "one", pick(r, "", "one\nmore", "1")
		case 3, 4:
			t = remove
		case 5:
			t, in = patch, args{"patch": fmt.Sprintf("*** Update File: %s\n*** Move to: %s\n*** Add File: %s\n+one\n", name(), name(), name())}
		}
		log = append(log, fmt.Sprint(t.Spec().Name, in, p.Call(t, in).Failed))
		afterEach()
	}
	return log
}

func TestRewindRestoresBytesAndModes(t *testing.T) {
	for seed := range uint64(25) {
		is := is.New(t)
		p := sample(t, seed, workspace.WithCheckpoints(t.TempDir()))
		is.NoErr(os.Chmod(p.Path("crlf"), 0o660))
		is.NoErr(os.Chmod(p.Path("d/e"), 0o710))
		states := []tree{p.Snapshot()}
		meddle(p, seed, func() {
			if now := p.Snapshot(); !maps.Equal(now, states[len(states)-1]) {
				states = append(states, now)
			}
		})
		list, err := p.Checkpoints()
		is.NoErr(err)
		is.Equal(len(list), len(states)-1) // one for each call that changed something
		for _, back := range []int{len(list) / 3, len(list) - 1} {
			_, err := p.Rewind(p.Ctx, list[back].ID, workspace.RevertOptions{})
			is.NoErr(err)
			is.Equal(p.Snapshot(), states[len(list)-1-back])
		}
	}
}

func TestADryRunsDiffEqualsTheRealRun(t *testing.T) {
	// A patch does not carry empty folders.
	filesOf := func(p *filetest.Project) tree {
		files := p.Snapshot()
		maps.DeleteFunc(files, func(_, state string) bool { return state[0] == 'd' })
		return files
	}
	for seed := range uint64(40) {
		is := is.New(t)
		actual, dry := sample(t, seed), sample(t, seed)
		dry = dry.In(dry.DryRun())
		before := dry.Snapshot()
		is.Equal(meddle(dry, seed, func() {}), meddle(actual, seed, func() {}))
		is.Equal(dry.Snapshot(), before)

		diff, err := dry.Diff(dry.Ctx)
		is.NoErr(err)
		actualDiff, err := actual.Diff(actual.Ctx)
		is.NoErr(err)
		is.Equal(diff, actualDiff)
		encoded, _ := json.Marshal(diff)
		is.NoErr(json.Unmarshal(encoded, &diff))
		if strings.TrimSpace(diff) != "" {
			dry.Git(diff, "apply")
		}
		is.Equal(filesOf(dry), filesOf(actual))
	}
}
