// Package redact keeps API keys and other secrets out of what an agent sends, shows and stores.
//
// Tell a [Masker] the values to hide, and give it to architect.WithSecrets or to [With]. The agent then replaces them
// in model requests, tool results, events and saved sessions, whichever tool or hook produced the text:
//
//	secrets := redact.New(os.Getenv("DEPLOY_TOKEN"))
//	a, err := architect.New(model, architect.WithSecrets(secrets))
//
// A Masker finds exact values. It does not find one that a program has encoded or split.
package redact

import (
	"context"
	"io"

	"github.com/architect-sdk/architect/internal/mask"
)

// The text that stands in for a secret.
const (
	KeyMark    = mask.KeyMark    // for a key given to [New] or [Masker.AddKey]
	SecretMark = mask.SecretMark // for a value given to [Masker.AddSecret]
)

// A Masker replaces the secrets that it has been told of. It is safe for concurrent use. A nil Masker masks nothing.
type Masker mask.Masker

func (m *Masker) inner() *mask.Masker { return (*mask.Masker)(m) }

// New returns a Masker that knows these keys.
func New(keys ...string) *Masker { return (*Masker)(mask.New(keys...)) }

// AddKey hides an API key or token from now on. It ignores one of fewer than 12 characters.
func (m *Masker) AddKey(key string) { m.inner().AddKey(key) }

// AddSecret hides a password, or each line of a private key, from now on. It ignores lines of fewer than 6 characters.
func (m *Masker) AddSecret(value string) { m.inner().AddSecret(value) }

// AddVariable hides the value of a secret variable from now on. A value that is short, or could be an ordinary word
// such as "postgres", is hidden only after its name and as the password in a URL. Any other is hidden everywhere.
func (m *Masker) AddVariable(name, value string) { m.inner().AddVariable(name, value) }

// IsSecretVariable reports whether an environment variable is named like a key, token, secret or password.
func IsSecretVariable(name string) bool { return mask.IsSecretVariable(name) }

// Values returns the secrets that m hides, for code that must keep them from another program.
func (m *Masker) Values() []string { return m.inner().Values() }

// Empty reports whether m knows no secret.
func (m *Masker) Empty() bool { return m.inner().Empty() }

// Mask returns text with a mark in the place of each secret.
func (m *Masker) Mask(text string) string { return m.inner().Mask(text) }

// A Writer masks a stream, in which a secret may be split between two writes. It holds back only the bytes that could
// be the start of a secret, until [Writer.Flush]. It is not safe for concurrent use.
type Writer mask.Writer

// Writer returns a [Writer] that passes masked text on. Call Flush at the end of the stream.
func (m *Masker) Writer(to io.Writer) *Writer { return (*Writer)(m.inner().Writer(to)) }

func (w *Writer) Write(p []byte) (int, error) { return (*mask.Writer)(w).Write(p) }

// Flush writes what was held back.
func (w *Writer) Flush() error { return (*mask.Writer)(w).Flush() }

// MaskError returns an error that matches as err does under errors.Is and errors.As, and whose message is masked.
func (m *Masker) MaskError(err error) error {
	if err == nil || m.Empty() {
		return err
	}
	if message := m.Mask(err.Error()); message != err.Error() {
		return &maskedError{message, err}
	}
	return err
}

type maskedError struct {
	message string
	cause   error
}

func (e *maskedError) Error() string { return e.message }
func (e *maskedError) Unwrap() error { return e.cause }

type maskerKey struct{}

// With adds a Masker, which may be nil, to the one in ctx. Nothing removes it, so it holds in sub-agents too.
// A secret that is added to [From] of the result is known under that context only.
func With(ctx context.Context, m *Masker) context.Context {
	joined := mask.Joined(From(ctx).inner(), m.inner())
	return context.WithValue(ctx, maskerKey{}, (*Masker)(joined))
}

// From returns a Masker for all the secrets in ctx, or nil.
func From(ctx context.Context) *Masker {
	m, _ := ctx.Value(maskerKey{}).(*Masker)
	return m
}
