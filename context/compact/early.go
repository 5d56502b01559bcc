package compact

import (
	"context"
	"fmt"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/internal/models"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// These are in tokens.
const (
	// smallestBatch keeps a model whose cache saves nothing from changing its view at every step.
	smallestBatch = 4000
	// A summary loses detail for good, and no price says what that costs. So an early one must free at least this much,
	// and more for each earlier one, as a summary of a summary loses more.
	smallestEarlySummary = 20_000
	moreForEach          = 15_000
	usualSummary         = 1500
)

// rates are the prices of a token, in any one unit.
type rates struct{ read, write, output float64 }

// usualRates are for a model with no price. A local server has a cache too, which saves time.
var usualRates = rates{read: 0.1, write: 1, output: 5}

func (c *compactor) ratesFor(ctx context.Context, s *agent.Session) rates {
	known, _ := tool.Get(ctx, limitKey) // a value that is never stored cannot fail to load
	price, _ := c.prices.Find(known.model)
	const n = 1000
	written := provider.Usage{Input: n, CacheWrite: n}
	if next := s.NextRequest(); next != nil && models.RulesOf(known.model.Name).Cache.IsLong(next.CacheLifetime) {
		written.LongCacheWrite = n
	}
	r := rates{
		read: price.Of(provider.Usage{Input: n, CacheRead: n}).USD(), write: price.Of(written).USD(),
		output: price.Of(provider.Usage{Output: n}).USD(),
	}
	if r.write == 0 {
		return usualRates
	}
	return r
}

// economize compacts a view that fits, if that lowers the bill.
//
// Old bulk costs a cache read in every request. Leaving it out costs once, as all that follows it must be written to the
// cache again. Nobody knows how many steps are still to come, so a batch waits until the reads have cost as much as the
// change would. While the bulk grows steadily, that gives the cheapest size of batch.
func (c *compactor) economize(ctx context.Context, s *agent.Session, limit int) error {
	if !c.early {
		return nil
	}
	bulk := s.Bulk(c.wholeSteps())
	// The cheap tests come first, as this runs at every step.
	mayLeaveOut, maySummarise := bulk.Tokens >= smallestBatch, s.Bytes()/bytesPerToken-bulk.Tokens >= smallestEarlySummary
	if !mayLeaveOut && !maySummarise {
		return nil
	}
	r := c.ratesFor(ctx, s)
	leaveOut := mayLeaveOut && float64(bulk.Resent)*r.read >= float64(bulk.Rewritten)*(r.write-r.read)
	// While bulk piles up, a summary waits for the next batch, which rewrites the recent steps anyway.
	// It also waits until it can read from the cache.
	if maySummarise && (leaveOut || !mayLeaveOut) && s.NextRequest() != nil {
		if plan := c.plan(s, limit); summaryPays(s, plan, bulk, r) {
			return c.compactIfSummarised(ctx, s, plan, limit)
		}
	}
	if leaveOut {
		c.leaveOut(ctx, s)
	}
	return nil
}

// summaryPays applies the same rule to what a summary frees besides the bulk.
func summaryPays(s *agent.Session, p plan, bulk agent.Bulk, r rates) bool {
	freed, all := float64(p.freed-bulk.Tokens), float64(s.Bytes()/bytesPerToken)
	resent := freed * float64(stepsSinceSummary(s.Messages())) / 2 // it grew from nothing
	price := all*r.read + usualSummary*(r.output+r.write) + (all-float64(p.freed))*(r.write-r.read)
	least := smallestEarlySummary
	for _, message := range s.Messages() {
		if message.Origin == summaryOrigin {
			least += moreForEach
		}
	}
	return freed >= float64(least) && resent*r.read >= price
}

var earlyFailedKey = tool.Key[bool]{Name: "compact.early_failed", Scope: tool.PerRun}

// compactIfSummarised drops nothing if no summary comes, as there is room. The run then tries no other early one.
func (c *compactor) compactIfSummarised(ctx context.Context, s *agent.Session, p plan, limit int) error {
	if failed, _ := tool.Get(ctx, earlyFailedKey); !failed { // as in ratesFor
		summary, err := c.summarize(ctx, s, p, limit)
		if err != nil {
			return err
		}
		if summary != "" {
			return replace(ctx, s, p, summary, "summarised")
		}
	}
	c.leaveOut(ctx, s)
	return tool.Update(ctx, earlyFailedKey, func(failed *bool) { *failed = true })
}

// makeRoom leaves out old bulk if that takes the view well below the limit, and reports whether it did.
func (c *compactor) makeRoom(ctx context.Context, s *agent.Session, limit int) bool {
	all := max(1, s.Bytes()/bytesPerToken)
	after := s.Tokens() * (all - s.Bulk(c.wholeSteps()).Tokens) / all // in the provider's count, as the limit is
	if after > limit*6/10 {
		return false
	}
	c.leaveOut(ctx, s)
	return true
}

func (c *compactor) wholeSteps() int { return max(c.keep, recentSteps) }

func (c *compactor) leaveOut(ctx context.Context, s *agent.Session) {
	before := s.Tokens()
	s.LeaveOut(c.wholeSteps())
	if after := s.Tokens(); after < before {
		hook.Emit(ctx, &hook.Event{Kind: hook.ContextCompress, Tokens: after,
			Text: fmt.Sprintf("old results left out: about %d tokens are now %d", before, after)})
	}
}
