package config

import (
	"context"
	"fmt"

	"github.com/architect-sdk/architect/internal/work"
)

// DiskUse says in one line how much [Config.FreeCaches] and [Config.FreeJournals] can free, of all the user's workspaces.
func (c *Config) DiskUse() string {
	const megabyte = 1 << 20
	use := work.MeasureDisk(c.checkpointsDir())
	return fmt.Sprintf("caches %.1f MB, forks %.1f MB, journals %.1f MB", float64(use.Caches)/megabyte, float64(use.Forks)/megabyte, float64(use.Journals)/megabyte)
}

// FreeCaches deletes the caches and forks that no run is using. What commands have downloaded must be downloaded again.
func (c *Config) FreeCaches() { work.FreeCaches() }

// FreeJournals forgets the checkpoints of every workspace, so nothing that was done so far can be undone.
func (c *Config) FreeJournals(ctx context.Context) error {
	return work.FreeJournals(ctx, c.checkpointsDir())
}
