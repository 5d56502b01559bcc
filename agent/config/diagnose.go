package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/architect-sdk/architect/guard/sandbox"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/work"
	"github.com/architect-sdk/architect/tool/mcp"
	"github.com/architect-sdk/architect/tool/workspace"
)

// A Finding is the result of one check of [Config.Diagnose].
type Finding struct {
	// Subject is what was checked, such as "sandbox". Detail says what was found, unless Err does.
	Subject, Detail string
	Err             error
	// Minor says that Err is about something which this configuration does not need.
	Minor bool
}

// Diagnose checks the settings, setup files, keys, sandbox and MCP servers. It calls no model.
func (c *Config) Diagnose(ctx context.Context) []Finding {
	findings := []Finding{
		{Subject: "config", Detail: "valid", Err: c.Validate(ctx)},
		c.diagnoseModel(), c.diagnoseKeys(), c.diagnoseWorkspace(ctx), c.diagnoseSandbox(ctx), c.diagnoseHome(ctx), c.diagnoseGit(ctx), c.diagnoseDisk(),
	}
	for _, file := range c.setupFiles(ctx) {
		finding := Finding{Subject: "file", Detail: file.Path + ": loaded, as " + file.Note}
		if !file.Loaded {
			finding.Err, finding.Minor = fmt.Errorf("%s: not loaded: %w", file.Path, cmp.Or(file.Err, errors.New(file.Note))), file.Err == nil
		}
		findings = append(findings, finding)
	}
	return append(findings, c.diagnoseServers(ctx)...)
}

func (c *Config) diagnoseModel() Finding {
	m, err := c.models()
	if err == nil {
		_, err = m.main()
	}
	if err != nil {
		return Finding{Subject: "model", Err: err}
	}
	return Finding{Subject: "model", Detail: fmt.Sprintf("%s, with any key that it needs (not tried)", m.used[0]), Err: m.checkPriced()}
}

func (c *Config) diagnoseKeys() Finding {
	sources, err := c.KeySources()
	if info, statErr := os.Stat(c.storedKeysFile()); statErr == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
		err = errors.Join(err, fmt.Errorf("other users can read %s: chmod 600 it", c.storedKeysFile()))
	}
	var found []string
	for _, source := range sources {
		found = append(found, source.For+" ("+source.Where+")")
	}
	return Finding{Subject: "keys", Detail: cmp.Or(strings.Join(found, ", "), "none found"), Err: err}
}

func (c *Config) diagnoseWorkspace(ctx context.Context) Finding {
	ws, err := c.OpenWorkspace(ctx)
	return Finding{Subject: "workspace", Detail: (*work.Space)(ws).Location(), Err: err}
}

// sandboxKind returns the kind that works on the workspace's machine.
func (c *Config) sandboxKind(ctx context.Context) (sandbox.Kind, error) {
	box, err := c.sandbox()
	if err != nil {
		return "", err
	}
	if !c.IsRemote() {
		return box.Kind(), nil
	}
	ws, err := c.OpenWorkspace(ctx)
	if err != nil {
		return "", err
	}
	confinement, err := (*work.Space)(ws).Host().Probe(ctx, host.Sandbox(c.sandboxConfig()))
	return confinement.Kind, err
}

func (c *Config) diagnoseSandbox(ctx context.Context) Finding {
	kind, err := c.sandboxKind(ctx)
	switch {
	case err != nil:
		return Finding{Subject: "sandbox", Err: err, Minor: !c.CommandsOn() && len(c.Guardrails.QualityGates) == 0}
	case kind == sandbox.Off:
		return Finding{Subject: "sandbox", Err: errors.New("off: commands would run unconfined"), Minor: true}
	}
	return Finding{Subject: "sandbox", Detail: string(kind)}
}

// diagnoseHome runs a command that does nothing, as only then does the sandbox learn whether overlays work.
func (c *Config) diagnoseHome(ctx context.Context) Finding {
	finding := Finding{Subject: "home", Detail: "private, with your toolchains' caches", Minor: true}
	box, _ := c.sandbox() // its error is that of the kind
	kind, boxErr := c.sandboxKind(ctx)
	ws, err := c.OpenWorkspace(ctx)
	switch {
	case err != nil || boxErr != nil || kind == sandbox.Off:
		finding.Detail = "not checked, as no sandbox is in use"
	case kind != sandbox.Bubblewrap:
		finding.Err = errors.New("read-only, as only bubblewrap has overlays: builds start with empty caches, unless commands.writable lists yours")
	default:
		var output strings.Builder
		_, finding.Err = box.Run(workspace.With(ctx, ws), sandbox.Command{Line: "true", Access: &workspace.Access{}, Output: &output})
		if note := strings.Trim(output.String(), "[]\n"); note != "" {
			finding.Err = errors.New(note)
		}
	}
	return finding
}

func (c *Config) diagnoseDisk() Finding {
	return Finding{Subject: "disk", Detail: c.DiskUse() + "; architect clean --all frees them"}
}

func (c *Config) diagnoseGit(ctx context.Context) Finding {
	finding := Finding{Subject: "git", Minor: true}
	ws, err := c.OpenWorkspace(ctx)
	if err != nil {
		finding.Err = errors.New("not checked, as there is no workspace")
		return finding
	}
	version, err := (*work.Space)(ws).Host().Git(ctx, host.Rules{}, host.Git{Args: []string{"version"}})
	if err != nil {
		finding.Err = errors.New("not found: git_changes, skill install and the undo of git commands need it")
	}
	finding.Detail = strings.TrimSpace(string(version.Data))
	return finding
}

func (c *Config) diagnoseServers(ctx context.Context) (findings []Finding) {
	servers, err := c.MCPServers()
	if err != nil {
		findings = append(findings, Finding{Subject: "mcp", Err: err})
	}
	for _, server := range servers {
		client, faults := mcp.Connect(ctx, server)
		finding := Finding{Subject: "mcp", Detail: fmt.Sprintf("%s, with %d tools", server.Name, len(client.Tools()))}
		if len(faults) > 0 {
			finding.Err = withLoginHint(faults[0])
		}
		client.Close()
		findings = append(findings, finding)
	}
	return findings
}
