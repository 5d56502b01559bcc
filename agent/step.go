package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/architect-sdk/architect/hook"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/workspace"
)

const (
	emptyRetries = 2
	continueNote = "Your last reply stopped before it was complete. Finish the task, and give your whole answer again, briefly."
)

// Step returns an agent that makes one model call and runs the tool calls that it asks for.
// If the session still has calls without results, finishing those is the step.
func Step(p provider.Provider, options ...StepOption) Agent {
	st := &step{provider: p, parallel: 4}
	for _, option := range options {
		option(st)
	}
	st.tools, st.err = newToolbox(st.listed)
	return st
}

type step struct {
	provider      provider.Provider
	prompts       []Prompt
	listed        []tool.Tool
	tools         *toolbox
	parallel      int
	maxTokens     int
	temperature   *float64
	toolChoice    string
	cacheLifetime time.Duration
	err           error
}

func (st *step) Run(ctx context.Context, s *Session) error {
	r := runOf(ctx, s)
	if r == nil {
		return Chain(st).Run(ctx, s)
	}
	if err := s.bindMode(workspace.From(ctx), true); err != nil {
		return err
	}
	offer, err := st.offerFor(ctx, r)
	if err != nil {
		return err
	}
	if err := r.catchUp(ctx); err != nil {
		return err
	}
	if err := r.watchBackground(ctx); err != nil { // a job may live on from an earlier run
		return err
	}
	defer r.logTime(time.Now())
	if len(s.OpenCalls()) == 0 {
		r.announce(ctx)
		if err := st.ask(ctx, r, offer); err != nil {
			return err
		}
	}
	r.notePlace()
	if err := offer.tools.runOpenCalls(ctx, r, st.parallel); err != nil {
		return err
	}
	if err := r.reviewBackground(ctx); err != nil {
		return err
	}
	if err := s.concede(); err != nil {
		return err
	}
	if err := r.handOff(ctx); err != nil {
		return err
	}
	s.deliver()
	return r.save(ctx)
}

// ask gets the model's next message and appends it.
func (st *step) ask(ctx context.Context, r *run, offer *offer) error {
	s := r.session
	switch last := s.beginTurn(offer.tokens); {
	case last.Role == "":
		return errors.New("the session has no request: call Say first")
	case last.Role == provider.Assistant && last.Partial:
		s.Note("limit", continueNote)
	case last.Role == provider.Assistant:
		return nil // answered already
	}
	r.said = nil
	announceMessages(ctx, hook.From(ctx), s.unheard())
	r.Step.Store(int64(s.Steps() + 1))

	request := &provider.Request{
		System: offer.system, Messages: s.View(), Tools: offer.tools.specs, ToolsOff: r.lastStep,
		MaxTokens: st.maxTokens, Temperature: st.temperature, CacheLifetime: st.lifetimeFor(ctx, s),
	}
	s.rememberRequest(*request)
	st.constrain(ctx, s, request)
	response, err := sendWithMedia(ctx, st.provider, request, func(request *provider.Request) (*provider.Response, error) {
		return st.generateSomething(ctx, r, request)
	})
	if cut, ok := errors.AsType[*cutShort](err); ok {
		s.endTurn(cut.reply, provider.Usage{Estimated: true}) // the user has seen this much
	}
	if err != nil {
		return err
	}
	reply := response.Message
	cut := reply.Partial
	if !cut && !r.lastStep && !hasCalls(reply) && offer.tools.writesCall(reply.Text()) {
		return s.refuseTextCall(response)
	}
	reply.Partial = cut || r.lastStep
	if !isEmpty(reply) {
		s.endTurn(reply, response.Usage)
		s.withhold(r.sentTools)
	}
	if cut && len(s.OpenCalls()) == 0 {
		return fmt.Errorf("%w: the token limit cut the answer short", ErrMaxTokens)
	}
	return nil
}

// generateSomething asks again when a reply is empty, which providers give now and then for no reason.
func (st *step) generateSomething(ctx context.Context, r *run, request *provider.Request) (*provider.Response, error) {
	for attempt := 0; ; attempt++ {
		g := newGeneration(ctx, request, r.session.Tokens())
		response, err := g.run(st.provider)
		r.sentTools = g.request.Tools
		if g.request.ToolsOff {
			r.sentTools = nil
		}
		if err != nil || response.Message.Partial || !isEmpty(response.Message) {
			return response, err
		}
		err = &provider.Error{Fault: provider.ErrRefused, Model: response.Model, Message: "the reply was empty"}
		if attempt == emptyRetries {
			return nil, err
		}
		hook.Emit(ctx, &hook.Event{Kind: hook.Retry, Model: response.Model, Err: err})
	}
}

// beginTurn delivers what was queued, and returns the message that the model is to reply to.
func (s *Session) beginTurn(fixedTokens int) provider.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.deliverLocked()
	s.head.Size.Fixed = fixedTokens
	return s.last()
}

func (s *Session) endTurn(reply provider.Message, usage provider.Usage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !usage.Estimated {
		s.head.Size.Drift = max(0, usage.Input-s.head.Size.Fixed-s.viewTokens)
	}
	s.head.Steps++
	s.push(reply)
}
