package cost

import (
	_ "embed"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/architect-sdk/architect/provider"
)

//go:generate go run generate.go
//go:embed models.csv
var modelsCSV string

// A Listing is what the built-in table knows of a model.
type Listing struct {
	// Model has the Window set.
	Model provider.Model
	Price Price
	// MaxOutput is a length of reply, in tokens, that the model is known to allow.
	MaxOutput int
}

// Listings returns the built-in table, sorted by provider and name.
func Listings() []Listing { return slices.Clone(table().rows) }

// Find returns a model's row of the built-in table. A dated name, such as gpt-4o-mini-2024-07-18, takes its family's.
func Find(model provider.Model) (Listing, bool) {
	t := table()
	providers := []string{model.Provider}
	if !slices.Contains(hosts, model.Provider) {
		providers = makers // a proxy or a bridge to the maker's own API
	}
	name := strings.ToLower(model.Name)
	for _, candidate := range []string{name, family(name)} {
		for _, p := range providers {
			if i, ok := t.index[provider.Model{Provider: p, Name: candidate}]; ok {
				return t.rows[i], true
			}
		}
	}
	return Listing{}, false
}

var (
	makers = []string{"openai", "anthropic", "gemini", "deepseek", "xai"}
	// hosts set their own prices, whoever made the model.
	hosts = []string{"openrouter", "groq", "together", "mistral", "ollama"}
	dated = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[-@](20\d\d-?\d\d-?\d\d|latest)$`) })
)

func family(name string) string {
	if at := dated().FindStringIndex(name); at != nil {
		return name[:at[0]]
	}
	return name
}

type builtIn struct {
	rows  []Listing
	index map[provider.Model]int
}

var table = sync.OnceValue(func() builtIn {
	t := builtIn{index: map[provider.Model]int{}}
	for line := range strings.Lines(modelsCSV) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		fields := strings.Split(strings.TrimSpace(line), ",")
		number := func(i int) float64 {
			n, _ := strconv.ParseFloat(fields[i], 64) // generated, and checked by a test
			return n
		}
		host, name, _ := strings.Cut(fields[0], "/")
		t.index[provider.Model{Provider: host, Name: name}] = len(t.rows)
		undated := provider.Model{Provider: host, Name: family(name)}
		if _, ok := t.index[undated]; !ok {
			t.index[undated] = len(t.rows)
		}
		t.rows = append(t.rows, Listing{
			Model:     provider.Model{Provider: host, Name: name, Window: int(number(5))},
			Price:     Price{Input: number(1), Output: number(2), CacheRead: new(number(3)), CacheWrite: new(number(4))},
			MaxOutput: int(number(6)),
		})
	}
	return t
})
