package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/internal/config"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/registry"
)

// models turns the llm settings into providers.
type models struct {
	*keyring
	prices cost.Prices
	client *http.Client // nil for the default
	// used lists every model that a run may reach, so that a budget can be checked before any call.
	used []provider.Model
}

func (a *app) models() (*models, error) {
	keys, err := a.keyring()
	if err != nil {
		return nil, err
	}
	prices, err := a.loadPrices()
	return &models{keyring: keys, prices: prices}, err
}

func (a *app) loadPrices() (cost.Prices, error) {
	file := a.cfg.Costs.PricesFile
	if file == "" {
		return nil, nil
	}
	source, err := config.ReadText(file)
	if err != nil {
		return nil, usageError{a.cfg.Fault("costs.prices_file", "%v", err)}
	}
	prices, err := cost.ParsePrices([]byte(source))
	if err != nil {
		return nil, usageError{a.cfg.Fault("costs.prices_file", "%s: %v", file, err)}
	}
	return prices, nil
}

// policy returns how the primary model is picked for a request.
func (m *models) policy() (provider.Policy, provider.Provider, error) {
	vendor, name, err := m.primaryModel()
	if err != nil {
		return nil, nil, err
	}
	key := m.primary(vendor)
	open := func(name string) (provider.Provider, error) { return m.open(vendor, name, m.cfg.LLM.Endpoint, key) }
	switch m.cfg.LLM.Model {
	case "auto":
		small, err := open(vendor.Small)
		if err != nil {
			return nil, nil, err
		}
		large, err := open(vendor.Large)
		return provider.ByDifficulty(small, large), nil, err
	case "free":
		policy, err := m.free(vendor, open)
		return policy, nil, err
	}
	only, err := open(name)
	return nil, only, err
}

func (m *models) free(primary registry.Vendor, openPrimary func(string) (provider.Provider, error)) (provider.Policy, error) {
	price := func(model provider.Model) (provider.Money, bool) {
		price, ok := m.prices.Find(model)
		return price.Of(provider.Usage{Input: 1000, Output: 1000}), ok
	}
	for _, vendor := range append([]registry.Vendor{primary}, m.withKeys()...) {
		for _, name := range []string{vendor.Free, vendor.Small, vendor.Default, vendor.Large} {
			if amount, known := price(provider.Model{Provider: vendor.Name, Name: name}); name == "" || !known || amount > 0 {
				continue
			}
			if vendor.Name == primary.Name {
				p, err := openPrimary(name)
				return provider.Free(price, p), err
			}
			p, err := m.open(vendor, name, config.Endpoint{}, m.secondary(vendor, config.Endpoint{}))
			return provider.Free(price, p), err
		}
	}
	return nil, usagef("--model free: no configured provider has a model that costs nothing: set OPENROUTER_API_KEY, or use --provider ollama")
}

// main returns the primary model with its retries, fallbacks and cache.
func (m *models) main() (provider.Provider, error) {
	policy, p, err := m.policy()
	if err != nil {
		return nil, err
	}
	if policy != nil {
		p = provider.Route(policy)
	}
	primary := m.used[0].Provider
	endpoints := m.cfg.LLM.Fallbacks.List
	if m.cfg.LLM.Fallbacks.Auto && m.cfg.LLM.Model != "free" {
		for _, vendor := range m.withKeys() {
			if vendor.Name != primary {
				endpoints = append(endpoints, config.Endpoint{Model: vendor.Name + "/" + vendor.Default})
			}
		}
	}
	var fallbacks []provider.Provider
	for i, at := range endpoints {
		fallback, err := m.other(fmt.Sprintf("llm.fallbacks[%d].model", i), at, false)
		if err != nil {
			return nil, err
		}
		fallbacks = append(fallbacks, fallback)
	}
	if len(fallbacks) > 0 {
		p = provider.Failover(p, fallbacks...)
	}
	return p, nil
}

// other returns a model besides the primary one. With inherit, one of the same provider and with no base of its own
// is reached as the primary is.
func (m *models) other(key string, at config.Endpoint, inherit bool) (provider.Provider, error) {
	vendor, name, err := registry.Parse(at.Model)
	if err != nil {
		return nil, usageError{m.cfg.Fault(key, "%v", err)}
	}
	main := m.cfg.LLM.Endpoint
	if primary, _, _ := m.primaryModel(); primary.Name == vendor.Name {
		if inherit && at.APIBase == "" {
			at.APIBase, at.API = main.APIBase, cmp.Or(at.API, main.API)
		}
		if at.APIBase == main.APIBase && at.APIKeyEnv == "" {
			return m.open(vendor, name, at, m.primary(vendor))
		}
	}
	return m.open(vendor, name, at, m.secondary(vendor, at))
}

func (m *models) open(vendor registry.Vendor, name string, at config.Endpoint, key string) (provider.Provider, error) {
	llm := m.cfg.LLM
	options := []provider.Option{
		provider.WithAPIKey(key), provider.WithBaseURL(at.APIBase), provider.WithTimeout(llm.Timeout.Duration()),
		provider.WithStreaming(llm.Stream), provider.WithPromptCaching(llm.PromptCaching), provider.WithEffort(llm.ReasoningEffort),
	}
	if vendor.Name == "ollama" && llm.NumCtx > 0 {
		options = append(options, provider.WithWindow(llm.NumCtx))
	}
	if m.client != nil {
		options = append(options, provider.WithHTTPClient(m.client))
	}
	api := registry.API(at.API)
	if vendor.Name != "openai" {
		api = ""
	}
	p, err := vendor.New(name, api, options...)
	if err != nil && !errors.Is(err, provider.ErrAuth) {
		err = usageError{err}
	}
	if err != nil {
		return nil, err
	}
	m.used = append(m.used, provider.Model{Provider: vendor.Name, Name: name})
	p = provider.Retry(p, llm.Retries)
	if cache := m.cfg.Cache; cache.Enabled {
		p = provider.Cache(p, cache.Dir, time.Duration(min(cache.TTLHours, 1e6)*float64(time.Hour)))
	}
	return p, nil
}

// checkPriced refuses a budget that could not be kept.
func (m *models) checkPriced() error {
	for _, model := range m.used {
		if _, ok := m.prices.Find(model); !ok && m.cfg.Costs.BudgetUSD > 0 {
			return fmt.Errorf("a budget cannot be kept, as %w for %s: add one with costs.prices_file", cost.ErrNoPrice, model)
		}
	}
	return nil
}
