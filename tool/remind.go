package tool

import (
	"context"
	"maps"
	"slices"
)

var remindersKey = Key[map[string]string]{Name: "tool.reminders"}

// Remind sets a short text that the model must still know after a summary, such as which jobs are running.
// It replaces the session's earlier text on the same topic. An empty one removes that.
func Remind(ctx context.Context, topic, text string) {
	_ = Update(ctx, remindersKey, func(held *map[string]string) { // the work goes on without it
		texts := map[string]string{} // readers keep the old one
		maps.Copy(texts, *held)
		texts[topic] = text
		if text == "" {
			delete(texts, topic)
		}
		*held = texts
	})
}

// Reminders returns the texts that [Remind] has set, sorted by topic. It is for middleware that manages the context window.
func Reminders(ctx context.Context) (texts []string) {
	byTopic, _ := Get(ctx, remindersKey) // as in Remind
	for _, topic := range slices.Sorted(maps.Keys(byTopic)) {
		texts = append(texts, byTopic[topic])
	}
	return texts
}
