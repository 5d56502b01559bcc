package link

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"net"
	"net/http"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/host"
)

// lying returns a host that says hello properly, and answers all else with the same bytes.
func lying(t *testing.T, answer []byte) *Host {
	answers := func(w http.ResponseWriter, request *http.Request) {
		output := answer
		if request.URL.Path == "/hello" {
			output = slices.Concat(marshal(envelope{}), marshal(helloOutput{Info: host.Info{ID: "1", Dir: "/work"}}))
		}
		_ = errors.Join(writeFrame(w, output), writeFrame(w, marshal(envelope{Last: true}))) // the controller may have hung up
	}
	connect := func(context.Context) (io.ReadWriteCloser, error) {
		near, far := net.Pipe()
		listener := newQueue(t.Context())
		go func() {
			_, _ = io.WriteString(far, Greeting+Protocol()+"\n") // as above
			listener.add(far)
		}()
		go func() { _ = (&http.Server{Handler: http.HandlerFunc(answers), Protocols: onlyHTTP2()}).Serve(listener) }()
		return near, nil
	}
	h, err := Open(t.Context(), Options{Connect: connect})
	is.New(t).NoErr(err)
	t.Cleanup(func() { h.Close() })
	return h
}

// pathsFrom performs each operation that gives paths, and returns those that were let through.
func pathsFrom(ctx context.Context, h *Host) (paths []string) {
	var rules host.Rules
	addChanges := func(records ...host.Record) {
		for _, record := range records {
			for _, change := range record.Changes {
				paths = append(paths, string(change.Path))
			}
		}
	}
	var addTree func(dir string, folder *host.Folder)
	addTree = func(dir string, folder *host.Folder) {
		for _, n := range folder.Entries {
			paths = append(paths, path.Join(dir, n.Name))
			if n.Folder != nil {
				addTree(path.Join(dir, n.Name), n.Folder)
			}
		}
	}
	entries, _ := h.Look(ctx, rules, host.Look{Names: []string{"a"}})
	for _, entry := range entries {
		if entry.Err == nil {
			paths = append(paths, entry.Path)
		}
	}
	if tree, err := h.Tree(ctx, rules, host.TreeQuery{}); err == nil {
		addTree(".", tree.Root.Folder)
	}
	for found, err := range h.Search(ctx, rules, host.Search{}) {
		if err == nil && found.Path != "" {
			paths = append(paths, found.Path)
		}
	}
	if observed, _ := h.End(ctx, rules, "token"); observed != nil {
		addChanges(observed.Record)
	}
	outcome, _ := h.Revert(ctx, rules, host.Revert{})
	records, _ := h.Records(ctx, rules, host.RecordQuery{})
	addChanges(append(records, outcome.Records...)...)
	return paths
}

// answersWith returns one answer for each kind of output that holds a path.
func answersWith(name string) (answers [][]byte) {
	record := host.Record{Changes: []host.Change{{Path: host.Path(name)}}}
	for _, output := range [][]byte{
		marshal([][]host.Entry{{{Path: name}}}), marshal(host.Found{Path: name}), marshal([]host.Record{record}),
		marshal(&treeDelta{Root: nodeDelta{Name: ".", Folder: &folderDelta{Entries: []nodeDelta{{Name: name}}}}}),
		marshal(endOutput{Observed: &host.Observed{Record: record}}), marshal(host.Outcome{Records: []host.Record{record}}),
	} {
		answers = append(answers, slices.Concat(marshal(envelope{}), output))
	}
	return answers
}

func TestAPathFromAHostPassesOnlyIfItIsInside(t *testing.T) {
	for name, passes := range map[string]bool{"main.go": true, "../main.go": false, "/etc/main.go": false, "..": false, "a\x00b": false} {
		for n, answer := range answersWith(name) {
			if slices.Contains(pathsFrom(t.Context(), lying(t, answer)), name) != passes {
				t.Errorf("%q in answer %d", name, n)
			}
		}
	}
}

func FuzzWhatAHostAnswers(f *testing.F) {
	for _, answer := range answersWith("main.go") {
		f.Add(answer)
	}
	f.Add(slices.Concat(marshal(envelope{}), marshal(piece{Repeated: 1, Data: []byte("ab")})))
	f.Add(slices.Concat(marshal(envelope{}), marshal(event{Kind: wantsProxy, Name: "pipe"})))
	f.Add(marshal(envelope{Last: true, Err: &fs.PathError{Op: "open", Path: "a", Err: fs.ErrNotExist}}))
	f.Fuzz(func(t *testing.T, answer []byte) {
		ctx, h := t.Context(), lying(t, answer)
		for _, name := range pathsFrom(ctx, h) {
			if path.IsAbs(name) || slices.Contains(strings.Split(name, "/"), "..") {
				t.Fatalf("%q has passed", name)
			}
		}
		// The rest must only come back.
		_, _ = h.Facts(ctx, allFacts)
		_, _ = h.Begin(ctx, host.Rules{}, host.Transaction{Token: "token"})
		_, _ = h.Run(ctx, host.Rules{}, host.Command{}, host.Streams{Output: io.Discard})
		if content, err := h.Content(ctx, host.Rules{}, "a", host.Version{}); err == nil {
			_, _ = io.Copy(io.Discard, content)
			content.Close()
		}
	})
}

// FuzzWhatAControllerAsks reads bytes as the input of each operation. What can be read must be the same when sent on.
func FuzzWhatAControllerAsks(f *testing.F) {
	f.Add(marshal(runInput{Command: host.Command{Line: "true", Sandbox: &host.Sandbox{Hosts: []string{"example.com"}}}}))
	f.Add(marshal(host.Write{Changes: []host.Change{{Path: "a", Content: &host.Content{After: []byte("1")}}}}))
	f.Fuzz(func(t *testing.T, input []byte) {
		for _, name := range slices.Sorted(maps.Keys(operations)) {
			once, ok := sentOn(operations[name].types()[0], input)
			if twice, _ := sentOn(operations[name].types()[0], once); ok && !slices.Equal(once, twice) {
				t.Fatalf("the input of %s changes on its way: %x, then %x", name, once, twice)
			}
		}
	})
}

func sentOn(t reflect.Type, data []byte) (_ []byte, ok bool) {
	d, value := &decoder{rest: data}, reflect.New(t).Elem()
	d.decode(value)
	return encode(nil, value), !d.failed
}
