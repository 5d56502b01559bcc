package work

import (
	"context"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/mask"
)

func secretsIn(ctx context.Context) *mask.Masker { return (*mask.Masker)(redact.From(ctx)) }

// masking joins the host's secrets to the masker in ctx, so that one masker serves every path to the model and the
// session. They do not become [host.Rules.Keys]: the journal lies beside their files, and must be able to restore a
// file that held one after the user has changed it.
func (s *Space) masking(ctx context.Context) context.Context {
	if s == nil {
		return ctx
	}
	own := s.host.Secrets()
	if secretsIn(ctx).Includes(own) {
		return ctx
	}
	return redact.With(ctx, (*redact.Masker)(mask.Unlisted(own)))
}

// FindSecrets has the masker learn the values in the workspace's secret files, as they are now. The first call looks
// through the whole workspace. A nil Space has none.
func (s *Space) FindSecrets(ctx context.Context) {
	if s == nil {
		return
	}
	if !s.live.surveyed.Load() {
		_, err := s.host.Access(ctx, s.Rules(ctx), host.Limits{})
		s.live.surveyed.Store(err == nil) // a workspace that cannot be looked through shows no file either
	}
	s.host.Secrets()
}
