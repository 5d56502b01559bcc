package cost

import (
	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/provider"
)

// Totals is what a session consumed and cost.
type Totals struct {
	Usage provider.Usage
	Bill
	BySource map[provider.Source]Bill
	// ByModel has PROVIDER/NAME for its keys.
	ByModel map[string]Bill
	ByKind  Split
}

// A Bill is an amount of money.
type Bill struct {
	Cost provider.Money
	// Incomplete says that Cost leaves out a model whose price is not known.
	Incomplete bool
}

// A Split is an amount of money, by the kind of token that it paid for.
type Split struct {
	// Input is for what was neither read from a cache nor written to one.
	Input, CacheRead, CacheWrite, Output provider.Money
	// Reported is for calls that the provider priced itself, as one figure.
	Reported provider.Money
}

func (s Split) sum() provider.Money {
	return s.Input + s.CacheRead + s.CacheWrite + s.Output + s.Reported
}

func (s Split) add(t Split) Split {
	return Split{s.Input + t.Input, s.CacheRead + t.CacheRead, s.CacheWrite + t.CacheWrite, s.Output + t.Output, s.Reported + t.Reported}
}

// Total adds up [agent.Session.Spend]. It takes the provider's own figure where there is one.
func (p Prices) Total(spend []agent.Spend) Totals {
	totals := Totals{BySource: map[provider.Source]Bill{}, ByModel: map[string]Bill{}}
	for _, row := range spend {
		split, known := p.splitOf(row)
		add := func(b Bill) Bill { return Bill{b.Cost + split.sum(), b.Incomplete || !known} }
		totals.Usage = totals.Usage.Add(row.Usage)
		totals.Bill = add(totals.Bill)
		totals.BySource[row.Source] = add(totals.BySource[row.Source])
		totals.ByModel[row.Model.String()] = add(totals.ByModel[row.Model.String()])
		totals.ByKind = totals.ByKind.add(split)
	}
	totals.Usage.Cost, totals.Usage.Billed = totals.Cost, false
	return totals
}

func (p Prices) splitOf(row agent.Spend) (split Split, known bool) {
	if row.Usage.Billed {
		return Split{Reported: row.Usage.Cost}, true
	}
	price, known := p.find(row)
	return price.split(row.Usage), known
}
