package models

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

type key struct{ provider, name string }

type index struct {
	rows  map[key]history
	dated map[key]key // from a name without its date
}

// A history is one model's rows, the oldest first.
type history []Row

// on returns the row that holds on a day. The oldest also stands for the days before it.
func (h history) on(day Day) Row {
	for _, row := range slices.Backward(h) {
		if row.From <= day {
			return row
		}
	}
	return h[0]
}

// with adds a row, in place of one that starts on the same day.
func (h history) with(row Row) history {
	at, found := slices.BinarySearchFunc(h, row.From, func(r Row, day Day) int { return strings.Compare(r.From, day) })
	if found {
		h[at] = row
		return h
	}
	return slices.Insert(h, at, row)
}

var table = sync.OnceValue(func() index {
	endOf := map[string]Day{}
	for line := range dataLines(ends) {
		model, day, _ := strings.Cut(line, ",")
		endOf[model] = day
	}
	t := index{rows: map[key]history{}, dated: map[key]key{}}
	for line := range dataLines(generated, overrides) {
		row := parseRow(line)
		row.Ends = endOf[row.Provider+"/"+row.Name]
		at := key{row.Provider, row.Name}
		t.rows[at] = t.rows[at].with(row)
		if undated := Undated(row.Name); undated != row.Name {
			t.dated[key{row.Provider, undated}] = at
		}
	}
	return t
})

// dataLines yields the lines that are neither empty nor comments.
func dataLines(files ...string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, file := range files {
			for line := range strings.Lines(file) {
				line = strings.TrimSpace(line)
				if line != "" && line[0] != '#' && !yield(line) {
					return
				}
			}
		}
	}
}

func parseRow(line string) Row {
	var from Day
	if strings.IndexByte(line, ':') == len(time.DateOnly) && line[0] == '2' { // a model's name may hold a colon too
		from, line, _ = strings.Cut(line, ":")
	}
	fields := strings.Split(line, ",")
	number := func(i int) float64 {
		if i >= len(fields) {
			return 0
		}
		n, _ := strconv.ParseFloat(fields[i], 64) // a test checks the rows
		return n
	}
	row := Row{
		From: from, Price: Price{number(1), number(2), number(3), number(4)},
		Window: int(number(5)), MaxOutput: int(number(6)), LongAbove: int(number(7)),
	}
	row.Provider, row.Name, _ = strings.Cut(fields[0], "/")
	row.LongPrice = row.Price.times(number(8), number(9))
	return row
}
