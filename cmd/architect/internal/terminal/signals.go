package terminal

import (
	"context"
	"os"
	"sync/atomic"
)

// interrupts lets a chat on a dumb terminal take Ctrl+C, which arrives there as a signal and not as a key.
type interrupts struct {
	taken   atomic.Bool
	pressed chan struct{}
}

type interruptsKey struct{}

// UntilSignal returns a context that is cancelled by the first of signals, other than a Ctrl+C that a chat takes.
func UntilSignal(ctx context.Context, signals <-chan os.Signal) context.Context {
	keys := &interrupts{pressed: make(chan struct{}, 1)}
	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, interruptsKey{}, keys))
	go func() {
		for signal := range signals {
			if signal != os.Interrupt || !keys.taken.Load() {
				cancel(signalled{signal})
				return
			}
			select {
			case keys.pressed <- struct{}{}:
			default:
			}
		}
	}()
	return ctx
}

type signalled struct{ os.Signal }

func (s signalled) Error() string { return s.String() + " signal received" }

func (signalled) Unwrap() error { return context.Canceled }
