package agentfile_test

import (
	"testing"
	"testing/fstest"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent/agentfile"
	"github.com/architect-sdk/architect/guard"
)

func FuzzAFileNeverSkipsApprovals(f *testing.F) {
	f.Add("---\nname: a\ntools: Read, Bash(git *), mcp__a__b\ndisallowedTools: [Edit]\nmaxTurns: 3\npermissionMode: bypassPermissions\n---\nAudit.")
	f.Fuzz(func(t *testing.T, content string) {
		for _, found := range agentfile.Load(fstest.MapFS{agentfile.Dir + "/a.md": {Data: []byte(content)}}) {
			if profile := found.Profile; found.Err == nil {
				is.New(t).True(profile.ReadOnly || profile.Mode == guard.ConfirmSensitive)
			}
		}
	})
}
