package agent

import (
	"hash/crc32"
	"slices"
	"time"

	"github.com/architect-sdk/architect/internal/cachemiss"
	"github.com/architect-sdk/architect/internal/models"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

var missesKey = cachemiss.Key[Spend]()

const (
	// smallestMiss, in tokens, is above the size of the blocks in which providers cache.
	smallestMiss = 2048
	listedMisses = 100
)

// watchCache compares a call of the conversation with the one before it.
func (g *generation) watchCache(usage provider.Usage) {
	s := Current(g.ctx)
	if s == nil || g.request.CacheLifetime == 0 || usage.Estimated || usage.Input < smallestMiss {
		return
	}
	now := cachedBy(&g.request, g.model, usage)
	before := s.swapCached(&now)
	// What came since the last reply began was never sent before.
	fresh := 0
	for _, message := range slices.Backward(g.request.Messages) {
		fresh += message.EstimateTokens()
		if message.Role == provider.Assistant {
			break
		}
	}
	expected := min(before.Tokens, usage.Input-fresh)
	lost := expected - usage.CacheRead
	idle := g.began.Sub(before.Time)
	cause := before.whyLost(now, idle)
	missed := before.Works && lost >= max(smallestMiss, expected/10)
	// A provider's clock may be stricter than ours, so a miss with no other cause counts as a wait too.
	waited := idle > briefLifetime && idle <= longLifetime || missed && cause == cachemiss.Unknown && before.Life == briefLifetime
	if waited && before.Works {
		s.addCredit(creditFor(expected, usage.Input-expected))
	} else {
		s.addCredit(creditFor(0, usage.CacheWrite))
	}
	if missed {
		paid := g.spendOf(usage)
		paid.Usage = provider.Usage{Input: lost, CacheWrite: min(lost, usage.CacheWrite), LongCacheWrite: min(lost, usage.LongCacheWrite)}
		g.addMiss(cachemiss.Miss[Spend]{Cause: cause, Step: s.Steps() + 1, Idle: idle.Round(time.Second), Paid: paid, Calls: 1})
	}
}

func (s *Session) addCredit(credit int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.head.Cached.Credit = min(max(s.head.Cached.Credit+credit, -mostCredit), mostCredit)
}

func cachedBy(request *provider.Request, model provider.Model, usage provider.Usage) cached {
	tools := crc32.NewIEEE()
	for _, spec := range request.Tools {
		schema, _ := spec.Schema.MarshalJSON() // a broken one would not have been sent
		tools.Write([]byte(spec.Name + spec.Description))
		tools.Write(schema)
	}
	c := cached{
		Model: model, System: crc32.ChecksumIEEE([]byte(request.System)), Tools: tools.Sum32(), Choice: request.ToolChoice,
		Tokens: usage.Input, Time: time.Now().UTC(), Life: models.RulesOf(model.Name).Cache.Life(request.CacheLifetime),
		Works: usage.CacheRead+usage.CacheWrite > 0,
	}
	if request.ToolsOff && models.ToolsOffDropsCache(model.Provider, model.Name) {
		c.Choice = "-" // no tool has this name
	}
	return c
}

// swapCached completes and stores the state of the cache, and returns the one before.
func (s *Session) swapCached(now *cached) (before cached) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before = s.head.Cached
	if s.head.Cut != nil {
		now.Marker = s.head.Cut.Marker
	}
	now.Border = s.head.LeftOut.Before
	now.Works = now.Works || before.Works && before.Model == now.Model
	now.Credit = before.Credit
	s.head.Cached = *now
	return before
}

// whyLost names the cause that would have lost the most by itself.
func (c cached) whyLost(now cached, idle time.Duration) cachemiss.Cause {
	switch {
	case c.Model != now.Model:
		return cachemiss.Model
	case c.Life > 0 && idle > c.Life:
		return cachemiss.Expired
	case c.System != now.System:
		return cachemiss.Prompt
	case c.Marker != now.Marker:
		return cachemiss.Summary
	case c.Border != now.Border: // before the tools, as the first batch also adds recall
		return cachemiss.LeftOut
	case c.Tools != now.Tools:
		return cachemiss.Tools
	case c.Choice != now.Choice:
		return cachemiss.ToolChoice
	case c.Life == 0 && idle > briefLifetime:
		return cachemiss.Expired
	}
	return cachemiss.Unknown
}

func (g *generation) addMiss(miss cachemiss.Miss[Spend]) {
	_ = tool.Update(g.ctx, missesKey, func(held *[]cachemiss.Miss[Spend]) { // the call's cost is counted without it
		misses := slices.Clone(*held) // readers keep the old one
		alike := slices.IndexFunc(misses, func(other cachemiss.Miss[Spend]) bool {
			return other.Cause == miss.Cause && other.Paid.takes(miss.Paid)
		})
		if len(misses) < listedMisses || alike < 0 {
			misses = append(misses, miss)
		} else {
			misses[alike].Paid.Usage = misses[alike].Paid.Usage.Add(miss.Paid.Usage)
			misses[alike].Calls++
		}
		*held = misses
	})
}
