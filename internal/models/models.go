// Package models is the one table of what differs by model: price, window, output cap, and the rules of its API.
//
// catwalk.csv is generated. overrides.csv corrects it and adds to it. families.go holds the rules, which go by family,
// so that a model that is newer than the table is treated like its nearest relative.
package models

import (
	_ "embed"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

var (
	//go:generate go run generate.go
	//go:embed catwalk.csv
	generated string
	//go:embed overrides.csv
	overrides string
)

// A Row is one model at one provider.
type Row struct {
	Provider, Name string
	Price          Price
	// Window is the size of the context, and MaxOutput a length of reply that the model allows. Both are in tokens.
	Window, MaxOutput int
	// LongPrice is for the whole of a call whose input is more than LongAbove tokens. If that is 0, there is one price.
	LongAbove int
	LongPrice Price
}

// A Price is in US dollars for a million tokens.
type Price struct{ Input, Output, CacheRead, CacheWrite float64 }

func (p Price) times(input, output float64) Price {
	return Price{p.Input * input, p.Output * output, p.CacheRead * input, p.CacheWrite * input}
}

// IsLong reports whether a call with this many input tokens pays the LongPrice.
func IsLong(provider, name string, input int) bool {
	if input <= ShortestLong {
		return false
	}
	row, _ := Find(provider, name)
	return row.LongAbove > 0 && input > row.LongAbove
}

// ShortestLong is the lowest LongAbove of the table, so that most calls need no look-up.
const ShortestLong = 100_000

// Rows returns the table, sorted by provider and name.
func Rows() []Row {
	return slices.SortedFunc(maps.Values(table().rows), func(a, b Row) int {
		return strings.Compare(a.Provider+"/"+a.Name, b.Provider+"/"+b.Name)
	})
}

var (
	makers = []string{"openai", "anthropic", "gemini", "deepseek", "xai"}
	// hosts set their own prices, whoever made the model. Anything else is a cloud or a proxy that charges the maker's.
	hosts = []string{"openrouter", "groq", "together", "mistral", "ollama"}
)

// bedrockRegional is what Bedrock adds to the maker's price, except for a model whose name starts with "global.".
const bedrockRegional = 1.1

// Find returns a model's row. A dated name, such as gpt-4o-mini-2024-07-18, takes its family's.
func Find(provider, name string) (Row, bool) {
	name = strings.ToLower(name)
	if provider == "bedrock" {
		row, ok := Find("anthropic", withoutBedrockMarks(name))
		if !strings.HasPrefix(name, "global.") {
			row.Price, row.LongPrice = row.Price.times(bedrockRegional, bedrockRegional), row.LongPrice.times(bedrockRegional, bedrockRegional)
		}
		return row, ok
	}
	t, providers := table(), makers
	if slices.Contains(hosts, provider) {
		providers = []string{provider}
	}
	for _, candidate := range []string{name, Undated(name)} {
		for _, p := range providers {
			at := key{p, candidate}
			if row, ok := t.rows[at]; ok {
				return row, true
			}
			if dated, ok := t.dated[at]; ok {
				return t.rows[dated], true
			}
		}
	}
	return Row{}, false
}

// withoutBedrockMarks turns us.anthropic.claude-opus-4-6-v1:0 into claude-opus-4-6.
func withoutBedrockMarks(name string) string {
	if _, rest, ok := strings.Cut(name, "anthropic."); ok {
		name, _, _ = strings.Cut(rest, "-v")
	}
	return name
}

var dateSuffix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[-@](20\d\d-?\d\d-?\d\d|latest)$`) })

// Undated returns a model's name without a final date or "-latest".
func Undated(name string) string {
	if at := dateSuffix().FindStringIndex(name); at != nil {
		return name[:at[0]]
	}
	return name
}

type key struct{ provider, name string }

type index struct {
	rows  map[key]Row
	dated map[key]key // from a name without its date
}

var table = sync.OnceValue(func() index {
	t := index{rows: map[key]Row{}, dated: map[key]key{}}
	for _, file := range []string{generated, overrides} {
		for line := range strings.Lines(file) {
			if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
				continue
			}
			row := parseRow(line)
			at := key{row.Provider, row.Name}
			t.rows[at] = row
			if undated := Undated(row.Name); undated != row.Name {
				t.dated[key{row.Provider, undated}] = at
			}
		}
	}
	return t
})

func parseRow(line string) Row {
	fields := strings.Split(line, ",")
	number := func(i int) float64 {
		if i >= len(fields) {
			return 0
		}
		n, _ := strconv.ParseFloat(fields[i], 64) // a test checks the rows
		return n
	}
	row := Row{Price: Price{number(1), number(2), number(3), number(4)}, Window: int(number(5)), MaxOutput: int(number(6)), LongAbove: int(number(7))}
	row.Provider, row.Name, _ = strings.Cut(fields[0], "/")
	row.LongPrice = row.Price.times(number(8), number(9))
	return row
}
