package config_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent/config"
	"github.com/architect-sdk/architect/guard"
)

func TestRestrictionsAboveTheWorkspaceHoldInIt(t *testing.T) {
	is, top := is.New(t), t.TempDir()
	for name, content := range map[string]string{
		".git/HEAD": "",
		config.ProjectFile: `
costs: {budget_usd: 1}
commands: {network: true}
guardrails:
  max_files_modified: 3
  quality_gates: [{command: make}]
  sensitive_files: ["*.csv", "apps/*/keys/**", "/deploy", "{apps/web/a.txt,lib/b.txt}", "APPS/**/gen/", "apps/api"]`,
		"apps/web/" + config.ProjectFile: "costs: {budget_usd: 5}",
	} {
		is.NoErr(os.MkdirAll(filepath.Dir(filepath.Join(top, name)), 0o755))
		is.NoErr(os.WriteFile(filepath.Join(top, name), []byte(content), 0o644))
	}
	t.Setenv("ARCHITECT_HOME", t.TempDir())
	t.Chdir(filepath.Join(top, "apps/web"))
	c, err := config.Load(t.Context(), config.Sources{})
	is.NoErr(err)
	is.Equal(c.Guardrails.MaxFilesModified, 3)
	is.Equal(c.Costs.BudgetUSD, 1.0) // an untrusted file cannot raise it
	is.True(!c.Commands.Network.All)
	is.Equal(len(c.Guardrails.QualityGates), 0)
	hider := guard.Sensitive(c.Guardrails.SensitiveFiles...).(guard.Hider)
	for name, want := range map[string]bool{
		"x/y.csv": true, "keys/k": true, "a.txt": true, "gen/f": true, "src/gen/f": true,
		"../api/main.go": true, "../other/keys/k": true, "../../deploy/f": true, "../../lib/b.txt": true, "../../z.csv": true,
		"deploy/f": false, "src/keys/k": false, "src/a.txt": false, "api/f": false, "../other/f": false, "../../README.md": false,
	} {
		if hider.Hides(name) != want {
			t.Errorf("%s hidden: want %v, with %q", name, want, c.Guardrails.SensitiveFiles)
		}
	}
}
