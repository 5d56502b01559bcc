package text

import (
	"bytes"
	"slices"
	"strings"
)

// failureWords count as whole words, in any letter case.
var failureWords = []string{
	"error", "errors", "fail", "fails", "failed", "failing", "failure", "failures", "panic", "panicked", "fatal", "exception", "traceback",
	"denied", "undefined", "segmentation", "aborted",
}

// failureSigns count anywhere in a line.
var failureSigns = []string{"Error:", "Exception:", "not found", "ERR!", "✗", "✕", "✖", "DATA RACE"}

// ReportsFailure reports whether a line of a program's output seems to tell of an error.
func ReportsFailure(line string) bool {
	if strings.HasPrefix(line, "E  ") || strings.HasPrefix(strings.TrimSpace(line), "not ok") { // pytest, and TAP
		return true
	}
	if reportsSuccess(strings.TrimSpace(line)) {
		return false
	}
	if slices.ContainsFunc(failureSigns, func(sign string) bool { return strings.Contains(line, sign) }) {
		return true
	}
	previous := ""
	for word := range strings.FieldsFuncSeq(line, endsWord) {
		word = strings.TrimRight(word, ".")
		isFailure := slices.ContainsFunc(failureWords, func(w string) bool { return len(w) == len(word) && strings.EqualFold(w, word) })
		if isFailure && previous != "0" && !strings.EqualFold(previous, "no") {
			return true
		}
		previous = word
	}
	return false
}

// endsWord keeps names such as errors.go, on_error and -Wno-error in one piece.
func endsWord(r rune) bool {
	inWord := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '.' || r == '/' || r == '-'
	return !inWord
}

// reportsSuccess knows the lines of tests that pass, whose names may well hold the word error.
func reportsSuccess(line string) bool {
	starts := []string{"ok ", "--- PASS", "=== RUN", "PASS ", "✓", "✔", "√"}
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(line, start) }) ||
		strings.HasSuffix(line, "... ok") || strings.Contains(line, " PASSED")
}

// mayReportFailure is a quick look at many lines. It is false only if [ReportsFailure] is false for each.
func mayReportFailure(lines []byte) bool {
	lower := make([]byte, len(lines))
	for i, c := range lines {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		lower[i] = c
	}
	has := func(word string) bool { return bytes.Contains(lower, []byte(strings.ToLower(word))) }
	return slices.ContainsFunc(failureWords, has) || slices.ContainsFunc(failureSigns, has) || has("not ok") || bytes.Contains(lines, []byte("E  "))
}
