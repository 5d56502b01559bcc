package cost_test

import (
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/cost"
)

func TestAPriceInQuotesWorksOrNamesTheCause(t *testing.T) {
	is := is.New(t)
	prices, err := cost.ParsePrices([]byte(`{"m":{"input_per_million":"2.50","output_per_million":10,"cached_input_per_million":"0.5"}}`))
	is.NoErr(err)
	is.Equal(prices["m"], cost.Price{Input: 2.5, Output: 10, CacheRead: new(0.5)})
	for _, price := range []string{`"2,50"`, `"$2"`, `"NaN"`, `true`} {
		_, err = cost.ParsePrices([]byte(`{"m":{"input_per_million":` + price + `,"output_per_million":10}}`))
		is.True(strings.Contains(err.Error(), "input_per_million is "+price+": write a number such as 2.5"))
	}
}
