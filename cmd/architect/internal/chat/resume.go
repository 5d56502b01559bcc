package chat

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/config"
	"github.com/architect-sdk/architect/agent/flow"
	"github.com/architect-sdk/architect/cmd/architect/internal/terminal"
	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
)

// choices are what a conversation takes with it into another process. The mode is not among them, so that a chat
// never starts with fewer approvals than its command line and config say.
type choices struct {
	Model string `json:"model"`
	Agent string `json:"agent"`
}

var choicesKey = tool.Key[choices]{Name: "chat.choices"}

// savedChoices returns what the session last ran with. For one that no chat has saved, its spend tells the model.
func (c *chat) savedChoices(ctx context.Context) choices {
	saved, _ := tool.Get(c.session.Context(ctx), choicesKey) // a damaged value is none
	for _, spend := range slices.Backward(c.session.Spend()) {
		if saved.Model == "" && spend.Source == provider.SourceAgent {
			saved.Model = spend.Model.String()
		}
	}
	return saved
}

// restore goes on with a session's model and agent, unless a flag names others.
func (c *chat) restore(ctx context.Context, saved choices) {
	cfg := c.Config
	if proposal := flow.Pending(c.session); proposal != nil && len(proposal.FilesChanged()) > 0 {
		c.Stderr.Warn("this session's changes were made in a copy, and are not in the workspace: architect apply --session %s merges them", c.session.ID())
	}
	if saved.Agent != "" && saved.Agent != cfg.Run.Agent && cfg.Rank("run.agent") < config.FromFlag {
		if err := c.use(ctx, func(choice *config.Choice) { choice.Agent = saved.Agent }); err != nil {
			c.Stderr.Warn("going on with the agent %s: %v", cfg.Run.Agent, err)
		}
	}
	if saved.Model != "" && saved.Model != c.chosenModel(ctx) && max(cfg.Rank("llm.model"), cfg.Rank("llm.provider")) < config.FromFlag {
		if err := c.useModel(ctx, saved.Model); err != nil {
			c.Stderr.Warn("going on with the model %s: %v", c.modelName(ctx), err)
		}
	}
}

// chosenModel returns a name that leads to the present model again.
func (c *chat) chosenModel(ctx context.Context) string {
	if c.Config.LLM.Provider != "" {
		return cmp.Or(c.worker.Choice().Model, c.modelName(ctx))
	}
	return cmp.Or(c.worker.Choice().Model, c.Config.LLM.Model, c.modelName(ctx))
}

// recap reminds the user of where a conversation stood.
func (c *chat) recap() {
	const answerShown = 600 // bytes
	messages := c.session.Messages()
	requests := requestsIn(messages)
	if len(requests) == 0 {
		return
	}
	c.Stdout.Line(terminal.Dim, "resumed %s, of %d messages", c.session.ID(), len(messages))
	c.Stdout.Line(terminal.Bold, "\n> %s", terminal.Clip(wordsOf(messages[requests[len(requests)-1]]), terminal.FailureShown))
	if answer := c.session.Answer(); len(answer) > answerShown {
		c.Stdout.Markdown(text.Head(answer, answerShown) + " …")
	} else if answer != "" {
		c.Stdout.Markdown(answer)
	}
}

func (c *chat) resume(ctx context.Context, typed string) (err error) {
	if typed == "" {
		if typed, err = c.pickSession(ctx); err != nil {
			return err
		}
	}
	session, err := c.Config.ResumeSession(ctx, typed)
	if err != nil {
		return err
	}
	c.session = session
	c.restore(ctx, c.savedChoices(ctx))
	c.recap()
	return nil
}

func (c *chat) pickSession(ctx context.Context) (string, error) {
	if c.screen == nil {
		return "", errors.New("say which session: /resume ID, or /resume last")
	}
	sessions, err := c.Config.Summaries(ctx)
	if err != nil {
		return "", err
	}
	var list []terminal.Choice
	for _, s := range sessions {
		if s.Workspace == c.worker.Workspace.Location() && s.ID != c.session.ID() {
			list = append(list, terminal.Choice{Value: s.ID, Label: s.Title, Detail: s.Updated.Local().Format("Jan 2 15:04")})
		}
	}
	if len(list) == 0 {
		return "", errors.New("this folder has no other saved session")
	}
	return c.screen.Pick(ctx, "Resume which conversation?", list)
}

func (c *chat) clear(context.Context, string) error {
	c.session = agent.NewSession()
	c.Stdout.Line(terminal.Plain, "new session")
	return nil
}
