package config

import (
	"context"
	"fmt"

	"github.com/architect-sdk/architect/internal/work"
)

// DiskUse is the bytes that are kept on this machine for all of the user's workspaces.
type DiskUse struct {
	// Caches are the private homes of commands, Forks the copies of isolated runs and attempts, and Journals what undo needs.
	Caches, Forks, Journals int64
}

func (d DiskUse) String() string {
	const megabyte = 1 << 20
	return fmt.Sprintf("caches %.1f MB, forks %.1f MB, journals %.1f MB", float64(d.Caches)/megabyte, float64(d.Forks)/megabyte, float64(d.Journals)/megabyte)
}

// DiskUse measures what [Config.FreeCaches] and [Config.FreeJournals] can free.
func (c *Config) DiskUse() DiskUse { return DiskUse(work.MeasureDisk(c.checkpointsDir())) }

// FreeCaches deletes the caches and forks that no run is using. What commands have downloaded must be downloaded again.
func (c *Config) FreeCaches() { work.FreeCaches() }

// FreeJournals forgets the checkpoints of every workspace, so nothing that was done so far can be undone.
func (c *Config) FreeJournals(ctx context.Context) error {
	return work.FreeJournals(ctx, c.checkpointsDir())
}
