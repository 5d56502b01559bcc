package cost

import (
	"github.com/architect-sdk/architect/internal/models"
	"github.com/architect-sdk/architect/provider"
)

// A Listing is what the built-in table knows of a model.
type Listing struct {
	// Model has the Window set.
	Model provider.Model
	Price Price
	// MaxOutput is a length of reply, in tokens, that the model is known to allow.
	MaxOutput int
	// LongPrice replaces Price for a call whose input is more than LongAbove tokens. If that is 0, there is one price.
	LongAbove int
	LongPrice Price
	// Ends is the day on which the model is retired, such as 2027-01-14, or "" if none is announced.
	Ends string
}

// Listings returns the built-in table, sorted by provider and name.
func Listings() (listings []Listing) {
	for _, row := range models.Rows() {
		listings = append(listings, listingOf(row))
	}
	return listings
}

// Find returns a model's row of the built-in table. A dated name, such as gpt-4o-mini-2024-07-18, takes its family's.
// A cloud or a proxy takes the row of the model's maker.
func Find(model provider.Model) (Listing, bool) {
	row, ok := models.Find(model.Provider, model.Name)
	if !ok {
		return Listing{}, false
	}
	return listingOf(row), true
}

func listingOf(row models.Row) Listing {
	listing := Listing{
		Model: provider.Model{Provider: row.Provider, Name: row.Name, Window: row.Window},
		Price: priceOf(row.Price), MaxOutput: row.MaxOutput, LongAbove: row.LongAbove, Ends: row.Ends,
	}
	if row.LongAbove > 0 {
		listing.LongPrice = priceOf(row.LongPrice)
	}
	return listing
}

func priceOf(p models.Price) Price {
	return Price{Input: p.Input, Output: p.Output, CacheRead: new(p.CacheRead), CacheWrite: new(p.CacheWrite)}
}
