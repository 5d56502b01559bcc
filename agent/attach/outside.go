package attach

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"github.com/architect-sdk/architect/internal/disk"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/secretfile"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

func isRooted(name string) bool {
	return strings.HasPrefix(name, "~/") || strings.HasPrefix(name, "file://") || filepath.IsAbs(name)
}

// onThisMachine returns the absolute path that a typed one stands for, or "" if it is for the workspace to say.
func onThisMachine(ws *work.Space, name string) string {
	address, err := url.Parse(name)
	switch {
	case err == nil && address.Scheme == "file":
		return filepath.FromSlash(address.Path)
	case strings.HasPrefix(name, "~/"):
		home, _ := os.UserHomeDir() // without one, no such file is found
		return filepath.Join(home, name[2:])
	case filepath.IsAbs(name):
		return filepath.Clean(name)
	case ws != nil && ws.Info().Local && !filepath.IsLocal(name):
		return filepath.Join(ws.Dir(), name)
	}
	return ""
}

// place returns a path for the workspace to resolve, or else the real path of a file outside it. Both are empty if there is none.
func place(ctx context.Context, name string) (inside, outside string) {
	ws := work.From(ctx)
	absolute := onThisMachine(ws, name)
	if absolute == "" {
		return name, ""
	}
	resolved := disk.RealPath(absolute)
	for _, spelled := range []string{absolute, resolved} { // by no way round does a file of the workspace escape its rules
		if ws == nil || !ws.Info().Local {
			break
		}
		if relative, err := filepath.Rel(ws.Dir(), spelled); err == nil && filepath.IsLocal(relative) {
			return filepath.ToSlash(relative), ""
		}
	}
	if _, err := os.Stat(resolved); err != nil {
		return "", ""
	}
	return "", resolved
}

var privateKey = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----`)

func (n named) readOutside(ctx context.Context) ([]tool.Part, error) {
	secret := errors.New("it is secret, or private to this program")
	if isSecret(ctx, n.outside) || isSecret(ctx, onThisMachine(work.From(ctx), n.path)) {
		return nil, secret
	}
	data, err := read(n.outside)
	if err != nil {
		return nil, err
	}
	part, err := Bytes(n.path, data)
	switch {
	case err != nil:
		return nil, err
	case part.IsMedia():
		return []tool.Part{quote(n.path, "It follows."), part}, nil
	case privateKey.MatchString(part.Text):
		return nil, secret
	}
	text, _ := decode(n.path, data) // as it was just now
	lines := slices.Collect(strings.Lines(text))
	first, last := max(n.first, 1), min(n.last, len(lines))
	if n.first == 0 {
		last = min(usualLines, len(lines))
	}
	if first > len(lines) {
		return nil, fmt.Errorf("it has only %d lines", len(lines))
	}
	text = strings.Join(lines[first-1:last], "")
	if n.first == 0 && last < len(lines) || len(text) > maxOutside {
		return nil, fmt.Errorf("it is too long, at %d lines and %d kB: name some, as in @%s:1-200", len(lines), len(data)>>10, n.path)
	}
	return []tool.Part{quote(n.String(), text)}, nil
}

// maxOutside is in bytes. The model cannot read on in a file outside the workspace, so a longer one is refused and not cut.
const maxOutside = 200 << 10

func isSecret(ctx context.Context, absolute string) bool {
	private := append(strings.Fields(secretfile.InSystem), "/proc", "/sys")
	if home, err := os.UserHomeDir(); err == nil {
		for name := range strings.FieldsSeq(secretfile.InHome) {
			private = append(private, filepath.Join(home, name), disk.RealPath(filepath.Join(home, name)))
		}
	}
	if ws := work.From(ctx); ws != nil {
		private = append(private, ws.Rules(ctx).Private...)
	}
	for i := range private {
		private[i] = filepath.ToSlash(private[i])
	}
	return workspace.IsSecret(absolute) || host.WithinAny(filepath.ToSlash(absolute), private)
}

// AsMentions returns pasted text as @paths if it is nothing but the paths of files, spelled as a terminal spells what is
// dragged into it. It returns any other text as it is.
func AsMentions(ctx context.Context, pasted string) string {
	const longest = 4096 // bytes
	whole := strings.TrimSpace(pasted)
	if whole == "" || len(whole) > longest {
		return pasted
	}
	readings := [][]string{{whole}}
	if words, err := shell.Fields(whole, noVariables); err == nil && !strings.ContainsAny(whole, "$`") {
		readings = append(readings, words)
	}
	for _, names := range readings {
		if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return !isFile(ctx, name) }) {
			continue
		}
		var mentions strings.Builder
		for _, name := range names {
			if strings.ContainsAny(name, " \t\"\\") {
				name = strconv.Quote(name)
			}
			mentions.WriteString("@" + name + " ")
		}
		return mentions.String()
	}
	return pasted
}

// noVariables leaves a ~ as it is.
func noVariables(name string) string {
	if name == "HOME" {
		return "~"
	}
	return ""
}

func isFile(ctx context.Context, name string) bool {
	inside, outside := place(ctx, name)
	if outside != "" {
		info, err := os.Stat(outside)
		return err == nil && !info.IsDir()
	}
	ws := workspace.From(ctx)
	if inside == "" || ws == nil || !strings.ContainsAny(name, "./\\") { // a plain word is more likely meant as one
		return false
	}
	resolved, err := ws.Resolve(ctx, inside)
	if err != nil {
		return isRooted(name) && errors.Is(err, fs.ErrPermission) // so that the user is told why it does not attach
	}
	info, err := fs.Stat(ws.FS(ctx), resolved)
	return err == nil && !info.IsDir()
}
