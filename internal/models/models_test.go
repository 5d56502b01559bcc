package models_test

import (
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/models"
)

func TestEveryRowIsWhole(t *testing.T) {
	for _, row := range models.Rows() {
		if row.Name == "" || row.Window == 0 || row.MaxOutput == 0 || row.Price.CacheRead > row.Price.Input {
			t.Errorf("%+v", row)
		}
		if row.LongAbove != 0 && (row.LongAbove < models.ShortestLong || row.LongPrice.Input <= row.Price.Input || row.LongPrice.Output < row.Price.Output) {
			t.Errorf("the long price of %+v", row)
		}
	}
}

func TestAModelHasTheSameRulesUnderEveryName(t *testing.T) {
	for _, names := range [][]string{
		{"claude-haiku-4-5", "claude-haiku-4-5-20251001", "claude-haiku-4-5@20251001", "us.anthropic.claude-haiku-4-5-20251001-v1:0", "anthropic/claude-haiku-4.5"},
		{"claude-sonnet-4-0", "claude-sonnet-4-20250514", "claude-opus-4-1-20250805"},
		{"claude-sonnet-5-5", "anthropic.claude-sonnet-5-5", "Claude-Sonnet-5.5", "claude-sonnet-7"},
		{"gpt-6.2-sol", "openai/gpt-6.2-sol", "gpt-6.3-astra", "gpt-8"},
		{"", "qwen3-coder:30b", "[", "a/b/c"},
	} {
		for _, name := range names {
			if got, want := models.RulesOf(name), models.RulesOf(names[0]); got != want {
				t.Errorf("%s has %+v, and %s has %+v", name, got, names[0], want)
			}
		}
	}
	is := is.New(t)
	is.Equal(models.RulesOf("claude-sonnet-4-0").Thinking, models.ByBudget)
	is.True(!models.RulesOf("claude-sonnet-4-6").NoTemperature && models.RulesOf("claude-opus-4-7").NoTemperature)
}

func TestAPriceHoldsFromItsDay(t *testing.T) {
	for day, want := range map[models.Day]float64{"2026-12-31": 0.75, "2027-01-01": 1.5, "2030-01-01": 1.5} {
		row, _ := models.FindOn(day, "vertex", "gemini-3.8-flash")
		is.New(t).Equal(row.Price.Input, want)
	}
}

func TestEveryEndIsADayOfAListedModel(t *testing.T) {
	is := is.New(t)
	ends, err := os.ReadFile("ends.csv")
	is.NoErr(err)
	for _, match := range regexp.MustCompile(`(?m)^(\w+)/(.*),(.*)$`).FindAllStringSubmatch(string(ends), -1) {
		row, _ := models.Find(match[1], match[2])
		_, err := time.Parse(time.DateOnly, row.Ends)
		is.NoErr(err)
		is.Equal(row.Ends, match[3])
	}
	row, _ := models.Find("openai", "gpt-4o")
	is.True(!row.Ended("2027-01-13") && row.Ended("2027-01-14"))
}
