package provider

import (
	"fmt"
	"math"

	"github.com/architect-sdk/architect/tool"
)

// Usage is what one or more calls consumed.
type Usage struct {
	// Input counts every input token, CacheRead and CacheWrite included.
	Input      int `json:"input"`
	CacheRead  int `json:"cache_read,omitempty"`
	CacheWrite int `json:"cache_write,omitempty"`
	// LongCacheWrite is the part of CacheWrite that was written for the longer lifetime, which costs more.
	LongCacheWrite int `json:"long_cache_write,omitempty"`
	// Output counts every output token, Reasoning included.
	Output    int `json:"output"`
	Reasoning int `json:"reasoning,omitempty"`
	// Cost is the provider's own figure. It counts only if Billed is set, as a free call has a Cost of 0 too.
	Cost   Money `json:"cost,omitempty"`
	Billed bool  `json:"billed,omitempty"`
	// Estimated says that the provider reported nothing for some call, so its tokens were reckoned from its size.
	Estimated bool `json:"estimated,omitempty"`
}

// Add returns the sum of two usages.
func (u Usage) Add(v Usage) Usage {
	return Usage{
		Input: u.Input + v.Input, CacheRead: u.CacheRead + v.CacheRead, CacheWrite: u.CacheWrite + v.CacheWrite,
		LongCacheWrite: u.LongCacheWrite + v.LongCacheWrite,
		Output:         u.Output + v.Output, Reasoning: u.Reasoning + v.Reasoning,
		Cost: u.Cost + v.Cost, Billed: u.Billed || v.Billed, Estimated: u.Estimated || v.Estimated,
	}
}

// Money is an amount in trillionths of a US dollar, so that prices per token add up exactly.
type Money int64

const dollar = 1e12

// USD converts dollars to Money. Amounts past about nine million dollars saturate.
func USD(dollars float64) Money {
	scaled := math.Round(dollars * dollar)
	if scaled >= math.MaxInt64 {
		return math.MaxInt64
	}
	return Money(scaled)
}

// USD returns the amount in dollars.
func (m Money) USD() float64 { return float64(m) / dollar }

// String returns the amount as in "$0.0042".
func (m Money) String() string { return fmt.Sprintf("$%.4f", m.USD()) }

const (
	bytesPerToken = 4
	partOverhead  = 32   // bytes of framing around a part
	imageBytes    = 6400 // providers scale an image to about 1,600 tokens
	// A page of a PDF costs about as much as an image. A file's size says little of its pages, so the guess is bounded.
	pageBytes = 50_000
	mostPages = 20
)

// EstimateTokens reckons the message's size at four bytes a token.
func (m Message) EstimateTokens() int { return size(m.Parts) / bytesPerToken }

// EstimateTokens reckons the request's size at four bytes a token. It reads the whole history.
func (r *Request) EstimateTokens() int {
	bytes := len(r.System)
	for _, spec := range r.Tools {
		schema, _ := spec.Schema.MarshalJSON()
		bytes += len(spec.Name) + len(spec.Description) + len(schema) + partOverhead
	}
	for _, message := range r.Messages {
		bytes += size(message.Parts)
	}
	return bytes / bytesPerToken
}

func size(parts []tool.Part) (bytes int) {
	for _, part := range parts {
		bytes += partOverhead + len(part.Text)
		switch {
		case part.Image != nil:
			bytes += imageBytes
		case part.Document != nil:
			bytes += imageBytes * min(1+len(part.Document.Data)/pageBytes, mostPages)
		case part.Call != nil:
			bytes += len(part.Call.ID) + len(part.Call.Name) + len(part.Call.Args)
		case part.Result != nil:
			bytes += len(part.Result.CallID) + size(part.Result.Parts)
		case part.Reasoning != nil:
			bytes += len(part.Reasoning.Text)
		}
	}
	return bytes
}
