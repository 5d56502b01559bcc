package shell

import (
	"context"
	"io"

	"github.com/architect-sdk/architect/guard/redact"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/mask"
)

// unattended keeps programs from waiting for a person. It leaves colours and cursor keys alone: a project's tests may
// depend on them, and the output is made plain afterwards.
var unattended = []string{
	"TERM=xterm", "PAGER=cat", "GIT_PAGER=cat", "EDITOR=false", "VISUAL=false", "GIT_TERMINAL_PROMPT=0",
	"GIT_EDITOR=true",                                                     // git keeps the message that it proposes, as after a rebase, and still refuses an empty one
	"npm_config_update_notifier=false", "PIP_DISABLE_PIP_VERSION_CHECK=1", // these would show as refused hosts
}

// environment returns the variables of this process that the user has listed, and a masker for the secrets that this
// side knows. The host masks its own.
func (s *Shell) environment(ctx context.Context) (passed []string, masker *mask.Masker) {
	masker = mask.New()
	for _, value := range redact.From(ctx).Values() {
		masker.AddSecret(value)
	}
	return masker.PassOn(s.config.PassEnv), masker
}

// withSecrets adds the config's secrets to those in ctx, so that the host passes on no variable that holds one.
func (s *Shell) withSecrets(ctx context.Context) context.Context {
	if len(s.config.Secrets) == 0 {
		return ctx
	}
	masker := redact.New()
	for _, value := range s.config.Secrets {
		masker.AddSecret(value)
	}
	return redact.With(ctx, masker)
}

// A hostMasked is the output of a runner that does not go through the host, and so has none of its masking.
type hostMasked struct {
	io.Writer
	host host.Host
}

func (w hostMasked) Write(p []byte) (int, error) {
	w.host.Secrets() // it learns the values of the secret files that have changed
	return w.Writer.Write(p)
}
