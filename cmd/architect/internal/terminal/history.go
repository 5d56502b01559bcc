package terminal

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/atomicfile"
)

const (
	historyVersion = 1
	historyKept    = 500
	longestEntry   = 16 << 10 // bytes
)

// A history is the user's earlier messages, the oldest first. It is a convenience, so a fault in its file is ignored.
type history struct {
	file    string // "" if nothing is saved
	secrets *redact.Masker
	entries []string
	back    int    // how many entries the arrow keys have gone back
	unsent  string // what the editor held before that
}

// A historyEntry is one line of the file.
type historyEntry struct {
	Version int    `json:"version"`
	Text    string `json:"text"`
}

func (u *UI) openHistory() *history {
	h := &history{secrets: u.Secrets}
	file := filepath.Join(u.Config.Home, "history.jsonl")
	data, _ := os.ReadFile(file)
	lines := slices.Collect(bytes.Lines(data))
	for _, line := range lastOf(lines, historyKept) {
		var entry historyEntry
		if json.Unmarshal(line, &entry) == nil && entry.Version == historyVersion {
			h.entries = append(h.entries, entry.Text)
		}
	}
	if u.Config.Sessions.Save {
		if h.file = file; len(lines) > 2*historyKept {
			_ = atomicfile.Write(file, bytes.Join(lastOf(lines, historyKept), nil))
		}
	}
	return h
}

// add appends with one write, so that two chats can share the file.
func (h *history) add(message string) {
	if len(h.entries) > 0 && h.entries[len(h.entries)-1] == message {
		return
	}
	if h.entries = append(h.entries, message); h.file == "" || len(message) > longestEntry {
		return
	}
	if file, err := os.OpenFile(h.file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		_ = json.NewEncoder(file).Encode(historyEntry{historyVersion, h.secrets.Mask(message)})
		_ = file.Close()
	}
}

// step moves to an older entry for -1, or a newer one for 1, and returns it. Shown is what the editor holds now.
func (h *history) step(direction int, shown string) string {
	if h.back == 0 {
		h.unsent = shown
	}
	if h.back = min(max(h.back-direction, 0), len(h.entries)); h.back == 0 {
		return h.unsent
	}
	return h.entries[len(h.entries)-h.back]
}

func (h *history) rest() { h.back = 0 }

// choices lists each different message once, the newest first.
func (h *history) choices() (choices []Choice) {
	seen := map[string]bool{}
	for _, entry := range slices.Backward(h.entries) {
		if !seen[entry] {
			seen[entry], choices = true, append(choices, Choice{Value: entry, Label: entry})
		}
	}
	return choices
}
