package work

import (
	"context"

	"github.com/architect-sdk/architect/internal/host/local"
)

// MeasureDisk is [local.MeasureDisk], for those who may not open a host themselves.
func MeasureDisk(checkpoints string) local.DiskUse { return local.MeasureDisk(checkpoints) }

// FreeCaches is [local.FreeCaches].
func FreeCaches() { local.FreeCaches() }

// FreeJournals is [local.FreeJournals].
func FreeJournals(ctx context.Context, checkpoints string) error {
	return local.FreeJournals(ctx, checkpoints)
}
