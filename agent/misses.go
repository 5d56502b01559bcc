package agent

import (
	"context"
	"hash/crc32"
	"slices"
	"time"

	"github.com/architect-sdk/architect/internal/models"
	"github.com/architect-sdk/architect/internal/state"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// A CacheMiss is a call that paid in full for input that the call before it had sent too.
type CacheMiss struct {
	Cause MissCause `json:"cause"`
	// Step is the step of its request, and Idle the time since the call before.
	Step int           `json:"step"`
	Idle time.Duration `json:"idle"`
	// Paid is that input, as it was paid for. Package cost works out what it cost more than a hit.
	Paid Spend `json:"paid"`
	// Calls is 1, unless the session has had so many misses that later ones of a kind are added together.
	Calls int `json:"calls"`
}

// A MissCause says why a provider's cache did not have a prompt.
type MissCause string

// The causes.
const (
	MissExpired    MissCause = "expired"     // the session was idle for longer than the cache's lifetime
	MissModel      MissCause = "model"       // another model, or another effort
	MissSummary    MissCause = "summary"     // older steps were summarised
	MissLeftOut    MissCause = "left_out"    // old bulk was left out
	MissTools      MissCause = "tools"       // the tools changed
	MissPrompt     MissCause = "prompt"      // the system prompt changed
	MissToolChoice MissCause = "tool_choice" // calls were forced or forbidden
	MissUnknown    MissCause = "unknown"     // the provider dropped it, or a hook changed an earlier message
)

var missesKey = tool.Key[[]CacheMiss]{Name: state.Unforked("agent.cache_misses"), Scope: tool.Shared}

// CacheMisses returns those of the session and its sub-agents, the oldest first.
func (s *Session) CacheMisses() []CacheMiss {
	misses, _ := tool.Get(s.Context(context.Background()), missesKey) // damaged ones are none
	return slices.Clone(misses)
}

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
	waited := idle > briefLifetime && idle <= longLifetime || missed && cause == MissUnknown && before.Life == briefLifetime
	if waited && before.Works {
		s.addCredit(creditFor(expected, usage.Input-expected))
	} else {
		s.addCredit(creditFor(0, usage.CacheWrite))
	}
	if missed {
		paid := g.spendOf(usage)
		paid.Usage = provider.Usage{Input: lost, CacheWrite: min(lost, usage.CacheWrite), LongCacheWrite: min(lost, usage.LongCacheWrite)}
		g.addMiss(CacheMiss{Cause: cause, Step: s.Steps() + 1, Idle: idle.Round(time.Second), Paid: paid, Calls: 1})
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
func (c cached) whyLost(now cached, idle time.Duration) MissCause {
	switch {
	case c.Model != now.Model:
		return MissModel
	case c.Life > 0 && idle > c.Life:
		return MissExpired
	case c.System != now.System:
		return MissPrompt
	case c.Marker != now.Marker:
		return MissSummary
	case c.Border != now.Border: // before the tools, as the first batch also adds recall
		return MissLeftOut
	case c.Tools != now.Tools:
		return MissTools
	case c.Choice != now.Choice:
		return MissToolChoice
	case c.Life == 0 && idle > briefLifetime:
		return MissExpired
	}
	return MissUnknown
}

func (g *generation) addMiss(miss CacheMiss) {
	_ = tool.Update(g.ctx, missesKey, func(held *[]CacheMiss) { // the call's cost is counted without it
		misses := slices.Clone(*held) // readers keep the old one
		alike := slices.IndexFunc(misses, func(other CacheMiss) bool { return other.Cause == miss.Cause && other.Paid.takes(miss.Paid) })
		if len(misses) < listedMisses || alike < 0 {
			misses = append(misses, miss)
		} else {
			misses[alike].Paid.Usage = misses[alike].Paid.Usage.Add(miss.Paid.Usage)
			misses[alike].Calls++
		}
		*held = misses
	})
}
