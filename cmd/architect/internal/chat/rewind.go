package chat

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// turnsKey holds when each request was made, by the number of requests before it. That says which checkpoints came after it.
var turnsKey = tool.Key[map[int]time.Time]{Name: "chat.turns"}

// recordTurn notes in the session what a rewind or a resume needs to know of the request that is about to be made.
func (c *chat) recordTurn(ctx context.Context) error {
	inSession, earlier := c.session.Context(ctx), len(requestsIn(c.session.Messages()))
	return errors.Join(
		tool.Update(inSession, choicesKey, func(saved *choices) { *saved = choices{c.chosenModel(ctx), c.Config.Run.Agent} }),
		tool.Update(inSession, turnsKey, func(turns *map[int]time.Time) {
			if *turns == nil {
				*turns = map[int]time.Time{}
			}
			(*turns)[earlier] = time.Now()
		}))
}

func requestsIn(messages []provider.Message) (places []int) {
	for i, message := range messages {
		if message.IsRequest() {
			places = append(places, i)
		}
	}
	return places
}

// wordsOf returns what the user typed, without the attachments.
func wordsOf(request provider.Message) string { return request.Parts[0].Text }

// cutFlag takes a flag off a command's argument, and returns the rest as paths. They may be quoted, or begin with the @
// that completes them.
func cutFlag(argument, flag string) (paths []string, given bool) {
	for _, word := range pathWord().FindAllString(argument, -1) {
		word = strings.TrimPrefix(word, "@")
		if unquoted, err := strconv.Unquote(word); err == nil {
			word = unquoted
		}
		if word == flag {
			given = true
		} else {
			paths = append(paths, word)
		}
	}
	return paths, given
}

var pathWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`@?"(?:[^"\\]|\\.)*"|\S+`) })

func (c *chat) undo(ctx context.Context, argument string) error {
	paths, force := cutFlag(argument, "--force")
	return c.revertFiles(ctx, terminal.Reversal{Turn: true, Paths: paths, Force: force})
}

func (c *chat) redo(ctx context.Context, argument string) error {
	paths, force := cutFlag(argument, "--force")
	return c.revertFiles(ctx, terminal.Reversal{Redo: true, Paths: paths, Force: force})
}

// forkedKey marks a conversation that went back to an earlier message, and so began under another session's id.
var forkedKey = tool.Key[bool]{Name: "chat.forked"}

func (c *chat) isForked(ctx context.Context) bool {
	forked, _ := tool.Get(c.session.Context(ctx), forkedKey) // a damaged value is none
	return forked
}

// ownChanges returns a context in which an undo leaves other conversations' changes alone, where it can tell them apart.
func (c *chat) ownChanges(ctx context.Context) context.Context {
	if c.isForked(ctx) {
		return ctx
	}
	return c.session.Context(ctx)
}

func (c *chat) revertFiles(ctx context.Context, what terminal.Reversal) error {
	files, err := c.Revert(c.ownChanges(ctx), c.worker.Workspace, what)
	if verb := "reverted changes to"; len(files) > 0 {
		if what.Redo {
			verb = "brought back the changes to"
		}
		c.session.Note("undo", "The user "+verb+" these files, so read them again before you rely on them: "+strings.Join(files, ", "))
	}
	return err
}

func (c *chat) rewind(ctx context.Context, argument string) error {
	switch words, force := cutFlag(argument, "--force"); {
	case len(words) > 0:
		return c.revertFiles(ctx, terminal.Reversal{Since: words[0], Paths: words[1:], Force: force})
	case c.screen == nil:
		return c.ListCheckpoints(c.worker.Workspace)
	default:
		return c.rewindToMessage(ctx, force)
	}
}

func (c *chat) rewindToMessage(ctx context.Context, force bool) error {
	messages := c.session.Messages()
	var list []terminal.Choice
	for _, place := range slices.Backward(requestsIn(messages)) {
		list = append(list, terminal.Choice{Value: strconv.Itoa(place), Label: wordsOf(messages[place])})
	}
	if len(list) == 0 {
		return errors.New("this conversation has no message to go back to")
	}
	picked, err := c.screen.Pick(ctx, "Go back to before which message?", list)
	if err != nil {
		return err
	}
	place, _ := strconv.Atoi(picked) // as written above
	since, changes, err := c.checkpointsSince(ctx, place)
	what := "conversation"
	if err == nil && changes > 0 {
		what, err = c.screen.Pick(ctx, fmt.Sprintf("What should be undone? File changes since then: %d", changes), []terminal.Choice{
			{Value: "both", Label: "The conversation and the files"}, {Value: "conversation", Label: "Only the conversation"}, {Value: "files", Label: "Only the files"},
		})
	}
	if err == nil && what != "conversation" {
		err = c.revertFiles(ctx, terminal.Reversal{Since: since, Force: force})
	}
	if err != nil || what == "files" {
		return err
	}
	return c.forkBefore(ctx, place)
}

// checkpointsSince returns the ID of the first checkpoint that was made after a request, and how many there are.
func (c *chat) checkpointsSince(ctx context.Context, place int) (first string, count int, err error) {
	turns, err := tool.Get(c.session.Context(ctx), turnsKey)
	if err != nil || c.worker.Workspace.IsDryRun() {
		return "", 0, err
	}
	began := turns[len(requestsIn(c.session.Messages()[:place]))]
	if began.IsZero() {
		c.Stderr.Warn("that message was not sent from a chat, so the files stay as they are: see architect checkpoints")
		return "", 0, nil
	}
	checkpoints, err := c.worker.Workspace.Checkpoints()
	for _, checkpoint := range checkpoints {
		if !checkpoint.Time.Before(began) && (checkpoint.Session == "" || checkpoint.Session == c.session.ID() || c.isForked(ctx)) {
			first, count = checkpoint.ID, count+1
		}
	}
	return first, count, err
}

// forkBefore goes on in a copy of the conversation that ends before a request, and puts that request in the editor.
func (c *chat) forkBefore(ctx context.Context, place int) error {
	fork, err := c.session.ForkBefore(place)
	if err != nil {
		return err
	}
	turns, _ := tool.Get(c.session.Context(ctx), turnsKey) // checkpointsSince has read it
	turns, earlier := maps.Clone(turns), len(requestsIn(fork.Messages()))
	maps.DeleteFunc(turns, func(i int, _ time.Time) bool { return i >= earlier })
	err = errors.Join(
		tool.Update(fork.Context(ctx), forkedKey, func(forked *bool) { *forked = true }),
		tool.Update(fork.Context(ctx), turnsKey, func(kept *map[int]time.Time) { *kept = turns }),
		tool.Update(fork.Context(ctx), choicesKey, func(saved *choices) { *saved = choices{c.chosenModel(ctx), c.Config.Run.Agent} }))
	if err == nil && c.Config.Sessions.Save && place > 0 {
		err = agent.Save(ctx, c.Config.Store(), fork) // so that --continue finds it, and not what was taken back
	}
	if err != nil {
		return err
	}
	c.screen.Draft(wordsOf(c.session.Messages()[place]))
	c.session = fork
	c.Stdout.Line(terminal.Plain, "went back to before that message")
	return nil
}
