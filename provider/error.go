package provider

import (
	"fmt"
	"time"
)

// Fault is the kind of an [Error]. Test for one with [errors.Is].
type Fault string

// The kinds of fault.
const (
	ErrAuth        Fault = "the API key is missing or was rejected"
	ErrQuota       Fault = "the account is out of credit"
	ErrRateLimit   Fault = "the rate limit was reached"
	ErrUnavailable Fault = "the provider is unavailable" // also a network fault, and a cut or malformed reply
	ErrTimeout     Fault = "the provider did not answer in time"
	ErrOverflow    Fault = "the request is larger than the model's window"
	ErrRefused     Fault = "the model gave no usable answer" // refused, filtered, or ended for an unknown reason
	ErrRequest     Fault = "the provider rejected the request"
)

func (f Fault) Error() string { return string(f) }

// An Error is a failed model call. It never holds a key.
type Error struct {
	Fault Fault
	Model Model
	// Status is the HTTP status, or 0.
	Status int
	// Message is the provider's own account.
	Message string
	// RetryAfter is how long the provider asked the caller to wait, or 0.
	RetryAfter time.Duration
	// Usage is what the failed call consumed, as far as that is known.
	Usage Usage
}

func (e *Error) Error() string {
	text := string(e.Fault)
	if name := e.Model.String(); name != "" {
		text = name + ": " + text
	}
	if e.Status != 0 {
		text += fmt.Sprintf(" (HTTP %d)", e.Status)
	}
	if e.Message != "" {
		text += ": " + e.Message
	}
	return text
}

// Unwrap returns the fault.
func (e *Error) Unwrap() error { return e.Fault }

// Retryable reports whether the same request may succeed later.
func (e *Error) Retryable() bool {
	return e.Fault == ErrRateLimit || e.Fault == ErrUnavailable || e.Fault == ErrTimeout
}
