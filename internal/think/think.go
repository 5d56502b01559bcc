// Package think separates an answer from the <think> blocks before it. Local models write their reasoning that way,
// and a server without a reasoning parser leaves it in the text.
package think

import (
	"strings"
	"unicode"
)

const (
	openTag  = "<think>"
	closeTag = "</think>"
)

type stage int

const (
	opening stage = iota // only white space has come
	thinking
	afterBlock // another block may follow
	answering
)

// A Splitter takes a text in pieces, which may end in the middle of a tag. The zero value is ready to use.
type Splitter struct {
	stage stage
	held  string
}

// Add takes the next piece, and returns what is now known to be reasoning and answer.
func (s *Splitter) Add(piece string) (reasoning, answer string) {
	s.held += piece
	for s.stage != answering {
		if s.stage == thinking {
			thought, rest, closed := strings.Cut(s.held, closeTag)
			if !closed {
				sure := len(s.held) - unfinishedTag(s.held)
				thought, s.held = s.held[:sure], s.held[sure:]
				return reasoning + thought, ""
			}
			reasoning, s.held, s.stage = reasoning+thought, rest, afterBlock
		}
		start := strings.TrimLeftFunc(s.held, unicode.IsSpace)
		switch {
		case strings.HasPrefix(start, openTag):
			s.held, s.stage = start[len(openTag):], thinking
		case strings.HasPrefix(openTag, start):
			return reasoning, ""
		case s.stage == afterBlock:
			s.held, s.stage = start, answering
		default:
			s.stage = answering
		}
	}
	answer, s.held = s.held, ""
	return reasoning, answer
}

// End returns what Add held back. A block that was never closed is reasoning to its end.
func (s *Splitter) End() (reasoning, answer string) {
	held := s.held
	s.held = ""
	if s.stage == thinking {
		return held, ""
	}
	return "", held
}

// Split separates a whole text.
func Split(text string) (reasoning, answer string) {
	var s Splitter
	reasoning, answer = s.Add(text)
	lastThought, lastWords := s.End()
	return reasoning + lastThought, answer + lastWords
}

// unfinishedTag returns how many bytes at the end of text may be the start of the closing tag.
func unfinishedTag(text string) int {
	if start := strings.LastIndexByte(text, '<'); start >= 0 && strings.HasPrefix(closeTag, text[start:]) {
		return len(text) - start
	}
	return 0
}
