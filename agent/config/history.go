package config

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/internal/format"
	"github.com/architect-sdk/architect/agent/store"
	"github.com/architect-sdk/architect/eval/report"
	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/atomicfile"
	"github.com/architect-sdk/architect/internal/mask"
	"github.com/architect-sdk/architect/internal/work"
)

// Report describes a stored session with all of its steps. The keys and the workspace's secrets are hidden in it.
func (c *Config) Report(ctx context.Context, session *agent.Session) (*report.Report, error) {
	prices, err := c.Prices()
	if err != nil {
		return nil, err
	}
	r, err := report.Of(session, report.WithPrices(prices), report.WithSteps())
	r.Mask(c.sources.Secrets)
	if ws, openErr := c.OpenWorkspace(ctx); openErr == nil && ws.Location() == session.Workspace() {
		(*work.Space)(ws).FindSecrets(ctx) // a command may have copied one into a file
		r.Mask((*redact.Masker)(mask.Unlisted((*work.Space)(ws).Host().Secrets())))
	}
	return r, err
}

// A Summary describes a stored session, and how its latest run ended.
type Summary struct {
	store.Info
	// Status is empty if the run is under way, or its process died.
	Status agent.Status `json:"status"`
	Stop   agent.Stop   `json:"stop_reason,omitempty"`
	// USD is nil if a model has no known price.
	USD *float64 `json:"cost_usd"`
}

// summaryCache spares a listing from reading every session again. Any of it can be made anew.
type summaryCache struct {
	Version  int               `json:"version"`
	Sessions map[string]summed `json:"sessions"`
}

type summed struct {
	Updated time.Time     `json:"updated"`
	Status  agent.Status  `json:"status,omitempty"`
	Stop    agent.Stop    `json:"stop,omitempty"`
	Spend   []agent.Spend `json:"spend,omitempty"`
	// MayBeIsolated is false if it has done no work in a fork.
	MayBeIsolated bool `json:"isolated,omitempty"`
}

const summaryVersion = 2

// Summaries lists the saved sessions, the last updated first.
func (c *Config) Summaries(ctx context.Context) ([]Summary, error) {
	sessions, err := c.listing().List(ctx)
	prices, pricesErr := c.Prices()
	if err := errors.Join(err, pricesErr); err != nil {
		return nil, err
	}
	summaries := make([]Summary, len(sessions))
	for i, sum := range c.sumUp(sessions) {
		summaries[i] = Summary{Info: sessions[i], Status: sum.Status, Stop: sum.Stop}
		summaries[i].Damaged = sessions[i].Damaged || sum.Updated.IsZero()
		if total := prices.Total(sum.Spend); !total.Incomplete && !summaries[i].Damaged {
			summaries[i].USD = new(total.Cost.USD())
		}
	}
	return summaries, ctx.Err()
}

// sumUp gives the zero value for a session that cannot be read.
func (c *Config) sumUp(sessions []store.Info) []summed {
	path := filepath.Join(c.Sessions.Dir, ".summaries.json")
	var cache summaryCache
	data, _ := os.ReadFile(path) // without it, all are read
	if json.Unmarshal(data, &cache) != nil || cache.Version != summaryVersion {
		cache = summaryCache{}
	}
	sums, stale := make([]summed, len(sessions)), len(cache.Sessions) != len(sessions)
	var reading errgroup.Group
	reading.SetLimit(runtime.GOMAXPROCS(0))
	for i, info := range sessions {
		if known := cache.Sessions[info.ID]; known.Updated.Equal(info.Updated) {
			sums[i] = known
			continue
		}
		stale = true
		reading.Go(func() error {
			sums[i] = c.skim(info)
			return nil
		})
	}
	_ = reading.Wait() // none fails
	if stale {
		cache = summaryCache{Version: summaryVersion, Sessions: map[string]summed{}}
		for i, info := range sessions {
			cache.Sessions[info.ID] = sums[i]
		}
		data, _ = json.Marshal(cache)    // plain data
		_ = atomicfile.Write(path, data) // as in a folder that cannot be written; the next listing is only slower
	}
	return sums
}

func (c *Config) skim(info store.Info) summed {
	skimmer, _ := c.Store().(format.Skimmer) // the store of files is one
	ending, err := skimmer.Skim(info.ID)
	if err != nil {
		return summed{}
	}
	var outcome agent.Outcome
	var spend []agent.Spend
	if json.Unmarshal(ending.Outcome, &outcome) != nil || json.Unmarshal(ending.Spend, &spend) != nil {
		return summed{}
	}
	return summed{info.Updated, outcome.Status, outcome.Stop, spend, ending.HasChildren}
}
