package chat

import (
	"context"
	"slices"
	"sync"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/tool"
)

// A waitingList holds what the person has sent during a turn, and keeps the screen's list of it up to date.
type waitingList struct {
	display *terminal.Progress

	mu       sync.Mutex
	messages []waiting
}

type waiting struct {
	terminal.Message
	// parts is set if it can steer the turn. A command cannot, and waits for the turn's end.
	parts    []tool.Part
	attached []string
}

func (l *waitingList) add(message waiting) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.messages = append(l.messages, message)
	l.show()
}

func (l *waitingList) replaceWith(message waiting) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.messages = []waiting{message}
	l.show()
}

// take removes the oldest message, if it passes the test.
func (l *waitingList) take(test func(waiting) bool) (message waiting, found bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.messages) == 0 || !test(l.messages[0]) {
		return message, false
	}
	message, l.messages = l.messages[0], l.messages[1:]
	l.show()
	return message, true
}

func (l *waitingList) hasSteering() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.messages, steers)
}

func (l *waitingList) show() {
	var texts []string
	for _, message := range l.messages {
		texts = append(texts, message.Shown)
	}
	l.display.ShowWaiting(texts)
}

func steers(message waiting) bool { return message.parts != nil }

func always(waiting) bool { return true }

// steer gives the agent the waiting messages as its next step begins. Until then they are the chat's, so that Esc can
// make a new request of them, which drops the calls that have not begun.
func (c *chat) steer(next agent.Agent) agent.Agent {
	return agent.Func(func(ctx context.Context, s *agent.Session) error {
		for len(s.OpenCalls()) == 0 {
			message, found := c.waiting.take(steers)
			if !found {
				break
			}
			c.Stderr.Echo(message.Shown)
			c.showAttached(message.attached)
			s.SayParts(message.parts...)
		}
		return next.Run(ctx, s)
	})
}

// giveBack puts the waiting messages in the editor again.
func (c *chat) giveBack() {
	for {
		message, found := c.waiting.take(always)
		if !found {
			return
		}
		c.screen.Draft(message.Text)
	}
}
