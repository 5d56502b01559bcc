package cli

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/cmd/architect/internal/report"
	evalreport "github.com/architect-sdk/architect/eval/report"
)

// A resultFile is written when a run has ended. Its folder is opened before the run, so that a bad path costs nothing,
// and no link that the agent makes can send the file elsewhere.
type resultFile struct {
	folder       *os.Root
	name, format string
}

// openResultFile returns nil for an empty path. Formats lists the extensions that the file may have, if that matters.
func (a *app) openResultFile(flag, path string, formats ...string) (*resultFile, error) {
	if path == "" {
		return nil, nil //nolint:nilnil // no file was asked for
	}
	f := &resultFile{name: filepath.Base(path), format: strings.ToLower(filepath.Ext(path))}
	if len(formats) > 0 && !slices.Contains(formats, f.format) {
		return nil, report.Usagef("%s %s: the name must end in %s", flag, path, strings.Join(formats, " or "))
	}
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	if err == nil {
		f.folder, err = os.OpenRoot(filepath.Dir(path))
	}
	if err == nil {
		a.OnClose(func() { _ = f.folder.Close() })
		err = f.probe()
	}
	if err != nil {
		return nil, report.Usagef("%s %s cannot be written: %w", flag, path, err)
	}
	return f, nil
}

// probe leaves an earlier file as it is, since the run may read it.
func (f *resultFile) probe() error {
	if info, err := f.folder.Lstat(f.name); err == nil && !info.Mode().IsRegular() {
		return errors.New("it is not a plain file")
	}
	name := ".probe" + rand.Text()
	return cmp.Or(f.folder.WriteFile(name, nil, 0o600), f.folder.Remove(name))
}

// reportStart matches how each form of a report begins.
var reportStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(## architect: |<!doctype html>.*<title>architect: |\{\s*"version": \d+,\s*"status": "(success|partial|failed)")`)
})

// holdsOtherWork reports whether the file has content that is not a report, or that cannot be read.
func (f *resultFile) holdsOtherWork() bool {
	file, err := f.folder.Open(f.name)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 1024))
	return err != nil || len(start) > 0 && !reportStart().Match(start)
}

func (f *resultFile) remove() error {
	if err := f.folder.Remove(f.name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (f *resultFile) write(content []byte) error {
	if err := f.remove(); err != nil { // it may be a link by now
		return err
	}
	return f.folder.WriteFile(f.name, content, 0o666)
}

// writeReport writes a run that has ended, if there is a file for it.
func (a *app) writeReport(file *resultFile, result *report.Report, review *evalreport.Review) error {
	if file == nil {
		return nil
	}
	page, err := result.ForPeople(file.format == ".html")
	page.Review = review
	page.Mask(a.Secrets)
	return errors.Join(err, file.writeReport(page))
}

var reportFormats = []string{".md", ".json", ".html"}

func (f *resultFile) writeReport(page *evalreport.Report) error {
	switch f.format {
	case ".md":
		return f.write([]byte(page.Markdown()))
	case ".html":
		return f.write([]byte(page.HTML()))
	}
	data, err := json.MarshalIndent(page, "", "  ")
	return errors.Join(err, f.write(append(data, '\n')))
}
