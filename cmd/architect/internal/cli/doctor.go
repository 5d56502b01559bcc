package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/cmd/architect/internal/setup"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/tool/mcp"
)

func (a *app) doctorCommand() *cli.Command {
	return &cli.Command{
		Name: "doctor", Usage: "Check the configuration, setup files, keys, sandbox and MCP servers; no model is called",
		Action: a.action(a.doctor),
	}
}

// An advisory is a fault in something that this configuration does not need.
type advisory struct{ error }

func (a *app) doctor(ctx context.Context, _ *cli.Command) error {
	failed := 0
	report := func(what, detail string, err error) {
		_, minor := errors.AsType[advisory](err)
		switch {
		case err == nil:
			a.Stdout.Line(terminal.Green, "ok    %-10s %s", what, detail)
		case minor:
			a.Stdout.Line(terminal.Yellow, "note  %-10s %v", what, err)
		default:
			failed++
			a.Stdout.Line(terminal.Red, "FAIL  %-10s %v", what, err)
		}
	}
	for _, check := range []struct {
		what string
		run  func() (string, error)
	}{
		{"config", func() (string, error) { return "valid", a.CheckConfig(ctx) }},
		{"model", a.checkModel},
		{"keys", a.checkKeys},
		{"workspace", a.checkWorkspace},
		{"sandbox", a.checkSandbox},
		{"git", checkGit},
	} {
		detail, err := check.run()
		report(check.what, detail, err)
	}
	for _, file := range a.SetupFiles(ctx) {
		switch {
		case file.Loaded:
			report("file", terminal.OneLine(file.Path+": loaded, as "+file.Note), nil)
		case file.Err != nil:
			report("file", "", fmt.Errorf("%s: not loaded: %w", file.Path, file.Err))
		default:
			report("file", "", advisory{errors.New(terminal.OneLine(file.Path + ": not loaded: " + file.Note))})
		}
	}
	servers, err := a.MCPServers()
	if err != nil {
		report("mcp", "", err)
	}
	for _, server := range servers {
		client, faults := mcp.Connect(ctx, server)
		if len(faults) > 0 {
			report("mcp", "", setup.WithLoginHint(faults[0]))
		} else {
			report("mcp", fmt.Sprintf("%s, with %d tools", server.Name, len(client.Tools())), nil)
		}
		client.Close()
	}
	if failed > 0 {
		return fmt.Errorf("%d of the checks failed", failed)
	}
	return nil
}

func (a *app) checkModel() (string, error) {
	m, err := a.Models()
	if err != nil {
		return "", err
	}
	if _, err := m.Main(); err != nil {
		return "", err
	}
	return fmt.Sprintf("%s, with any key that it needs (not tried)", m.Used[0]), m.CheckPriced()
}

// checkKeys says which providers have a key and where it is, and never the key.
func (a *app) checkKeys() (string, error) {
	keys, err := a.Keyring()
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(a.StoredKeysFile()); err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
		return "", fmt.Errorf("other users can read %s: chmod 600 it", a.StoredKeysFile())
	}
	var found []string
	for _, row := range keys.Sources() {
		found = append(found, row[0]+" ("+row[1]+")")
	}
	return cmp.Or(strings.Join(found, ", "), "none found"), nil
}

func (a *app) checkWorkspace() (string, error) {
	ws, err := a.Workspace()
	if err != nil {
		return "", err
	}
	return ws.Dir(), nil
}

func (a *app) checkSandbox() (string, error) {
	box, err := a.Sandbox()
	switch {
	case err != nil && !a.Config.CommandsOn() && len(a.Config.Guardrails.QualityGates) == 0:
		return "", advisory{err}
	case err != nil:
		return "", err
	case box.Kind() == sandbox.Off:
		return "", advisory{errors.New("off: commands would run unconfined")}
	}
	return string(box.Kind()), nil
}

func checkGit() (string, error) {
	path, err := exec.LookPath("git")
	if err != nil {
		return "", advisory{errors.New("not found: git_changes and skill install need it")}
	}
	return path, nil
}
