// Package models is the one table of what differs by model: price, window, output cap, and the rules of its API.
//
// catwalk.csv is generated. overrides.csv corrects it and adds to it, and ends.csv says when a model is retired.
// families.go holds the rules, which go by family, so that a model that is newer than the table is treated like its nearest relative.
package models

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

var (
	//go:generate go run generate.go
	//go:embed catwalk.csv
	generated string
	//go:embed overrides.csv
	overrides string
	//go:embed ends.csv
	ends string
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
	// From is the first day of these prices, or "" if they are the model's first. Ends is the day on which the model
	// is retired, or "" if none is announced.
	From, Ends Day
}

// A Day is a date in UTC, written as 2006-01-02, so that days sort as text.
type Day = string

// Today returns the present day.
func Today() Day { return time.Now().UTC().Format(time.DateOnly) }

// Ended reports whether the model is retired on a day.
func (r Row) Ended(day Day) bool { return r.Ends != "" && r.Ends <= day }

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

// SizeBelow returns the largest of the input sizes at which vendors raise their prices that is below input, or 0.
func SizeBelow(input int) int {
	for _, size := range []int{512_000, 272_000, 256_000, 200_000, 128_000, ShortestLong} {
		if input > size {
			return size
		}
	}
	return 0
}

// Rows returns today's table, sorted by provider and name.
func Rows() []Row {
	var rows []Row
	today := Today()
	for _, history := range table().rows {
		rows = append(rows, history.on(today))
	}
	slices.SortFunc(rows, func(a, b Row) int { return strings.Compare(a.Provider+"/"+a.Name, b.Provider+"/"+b.Name) })
	return rows
}

var (
	makers = []string{"openai", "anthropic", "gemini", "deepseek", "xai"}
	// hosts set their own prices, whoever made the model. Anything else is a cloud or a proxy that charges the maker's.
	hosts = []string{"openrouter", "groq", "together", "mistral", "ollama"}
)

// bedrockRegional is what Bedrock adds to the maker's price, except for a model whose name starts with "global.".
const bedrockRegional = 1.1

// Find returns a model's row of today. A dated name, such as gpt-4o-mini-2024-07-18, takes its family's.
func Find(provider, name string) (Row, bool) { return FindOn(Today(), provider, name) }

// FindOn is [Find] for the prices of another day.
func FindOn(day Day, provider, name string) (Row, bool) {
	name = strings.ToLower(name)
	if provider == "bedrock" {
		row, ok := FindOn(day, "anthropic", withoutBedrockMarks(name))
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
			if rows, ok := t.rows[at]; ok {
				return rows.on(day), true
			}
			if dated, ok := t.dated[at]; ok {
				return t.rows[dated].on(day), true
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
