package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/internal/textfile"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/registry"
)

// models turns the llm settings into providers.
type models struct {
	*keyring
	prices cost.Prices
	client *http.Client // nil for the default
	// hasSpare says that the model being opened has a fallback, and so should not wait out an overload.
	hasSpare bool
	// effort, if set, takes the place of the configured one for the model being opened.
	effort string
	// used lists every model that a run may reach, so that a budget can be checked before any call.
	used []provider.Model
}

// models reads the keys and prices that models need.
func (c *Config) models() (*models, error) {
	keys, err := c.keyring()
	if err != nil {
		return nil, err
	}
	prices, err := c.Prices()
	return &models{keyring: keys, prices: prices}, err
}

// maxPricesFile leaves room for LiteLLM's table, which has a few megabytes.
const maxPricesFile = 32 << 20

// Prices reads costs.prices_file, if there is one.
func (c *Config) Prices() (cost.Prices, error) {
	file := c.Costs.PricesFile
	if file == "" {
		return nil, nil
	}
	source, err := textfile.ReadFileUpTo(file, maxPricesFile)
	if err != nil {
		return nil, c.Fault("costs.prices_file", "%v", err)
	}
	prices, err := cost.ParsePrices([]byte(source))
	if err != nil {
		return nil, c.Fault("costs.prices_file", "%s: %v", file, err)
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
	open := func(name string) (provider.Provider, error) { return m.open(vendor, name, m.mainEndpoint(vendor), key) }
	switch m.LLM.Model {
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

// mainEndpoint returns the llm section's endpoint. Its headers may hold a key, so they go only to the provider
// that they were written for.
func (m *models) mainEndpoint(vendor registry.Vendor) Endpoint {
	at := m.LLM.Endpoint
	if m.fileIsForAnother(vendor) {
		at.Headers, at.ExtraBody = nil, nil
	}
	return at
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
			p, err := m.open(vendor, name, Endpoint{}, m.secondary(vendor, Endpoint{}))
			return provider.Free(price, p), err
		}
	}
	return nil, invalidf("--model free: no configured provider has a model that costs nothing: set OPENROUTER_API_KEY, or use --provider ollama")
}

// main returns the primary model with its retries, fallbacks and cache.
func (m *models) main() (provider.Provider, error) {
	endpoints := m.fallbackEndpoints()
	defer func() { m.hasSpare = false }()
	m.hasSpare = len(endpoints) > 0
	policy, p, err := m.policy()
	if err != nil {
		return nil, err
	}
	if policy != nil {
		p = provider.Route(policy)
	}
	var fallbacks []provider.Provider
	for i, at := range endpoints {
		m.hasSpare = i < len(endpoints)-1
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

func (m *models) fallbackEndpoints() []Endpoint {
	endpoints := m.LLM.Fallbacks.List
	if m.LLM.Fallbacks.Auto && m.LLM.Model != "free" {
		primary, _, _ := m.primaryModel() // its error is reported when it is opened
		for _, vendor := range m.withKeys() {
			if vendor.Name != primary.Name {
				endpoints = append(endpoints, Endpoint{Model: vendor.Name + "/" + vendor.Default})
			}
		}
	}
	return endpoints
}

// other returns a model besides the primary one. With inherit, one of the same provider and with no base of its own
// is reached as the primary is.
func (m *models) other(key string, at Endpoint, inherit bool) (provider.Provider, error) {
	vendor, name, err := registry.Parse(at.Model)
	if err != nil {
		return nil, m.Fault(key, "%v", err)
	}
	main := m.mainEndpoint(vendor)
	if primary, _, _ := m.primaryModel(); primary.Name == vendor.Name {
		if inherit && at.APIBase == "" {
			at.APIBase, at.API = main.APIBase, cmp.Or(at.API, main.API)
		}
		if at.APIBase == main.APIBase && at.APIKeyEnv == "" {
			if at.Headers == nil && at.ExtraBody == nil {
				at.Headers, at.ExtraBody = main.Headers, main.ExtraBody
			}
			return m.open(vendor, name, at, m.primary(vendor))
		}
	}
	return m.open(vendor, name, at, m.secondary(vendor, at))
}

func (m *models) open(vendor registry.Vendor, name string, at Endpoint, key apiKey) (provider.Provider, error) {
	llm := m.LLM
	options, err := m.extras(at)
	if err != nil {
		return nil, err
	}
	options = append(options,
		provider.WithAPIKey(key.value), provider.WithKeyOrigin(key.origin), provider.WithBaseURL(at.APIBase), provider.WithTimeout(llm.Timeout.Duration()),
		provider.WithStreaming(llm.Stream), provider.WithPromptCaching(llm.PromptCaching), provider.WithEffort(cmp.Or(m.effort, llm.ReasoningEffort)),
	)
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
		err = invalid{err}
	}
	if err != nil {
		return nil, err
	}
	m.used = append(m.used, provider.Model{Provider: vendor.Name, Name: name})
	if m.IsSet("llm.retries") || m.hasSpare {
		p = provider.Retry(p, llm.Retries)
	} else {
		p = provider.Retry(p, llm.Retries, provider.WithPatience(time.Minute))
	}
	if cache := m.Cache; cache.Enabled {
		p = provider.Cache(p, cache.Dir, time.Duration(min(cache.TTLHours, 1e6)*float64(time.Hour)))
	}
	return p, nil
}

// checkPriced refuses a budget that could not be kept.
func (m *models) checkPriced() error {
	for _, model := range m.used {
		if _, ok := m.prices.Find(model); !ok && m.Costs.BudgetUSD > 0 {
			return fmt.Errorf("the budget cannot be enforced, because %w for %s: add one with costs.prices_file", cost.ErrNoPrice, model)
		}
	}
	return nil
}

// Route says which model the name auto would pick for a prompt, or free if that is the configured one. It sends nothing.
func (c *Config) Route(ctx context.Context, request *provider.Request) (provider.Choice, error) {
	routed := *c
	m, err := routed.models()
	if err != nil {
		return provider.Choice{}, err
	}
	if c.LLM.Model != "free" {
		vendor, _, err := m.primaryModel()
		if errors.Is(err, ErrInvalid) {
			return provider.Choice{}, err
		}
		routed.LLM.Model, routed.LLM.Provider, routed.sources.APIKey = "auto", cmp.Or(vendor.Name, "openai"), "unused"
	}
	policy, _, err := m.policy()
	if err != nil {
		return provider.Choice{}, err
	}
	return policy(ctx, request)
}
