package terminal

import (
	"context"
	"os"
	"sync/atomic"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// interrupts lets a chat on a dumb terminal take Ctrl+C, which arrives there as a signal and not as a key.
type interrupts struct {
	taken   atomic.Bool
	pressed chan struct{}
	restore atomic.Pointer[func()] // set while a screen is open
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

// Restore puts the terminal back as it was before a [Screen] opened under ctx. Call it when the process is about to
// end without closing the screen. It waits a second at most, as a terminal may take no output.
func Restore(ctx context.Context) {
	keys, ok := ctx.Value(interruptsKey{}).(*interrupts)
	if !ok {
		return
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if restore := keys.restore.Load(); restore != nil {
			(*restore)()
		}
	}()
	select {
	case <-done:
	case <-time.After(time.Second):
	}
}

// keepForRestore remembers the terminal's present state for [Restore], until forget is called.
func keepForRestore(ctx context.Context, in, out *os.File) (forget func()) {
	keys, ok := ctx.Value(interruptsKey{}).(*interrupts)
	before, err := term.GetState(int(in.Fd()))
	if !ok || err != nil {
		return func() {}
	}
	keys.restore.Store(new(func() {
		if inForeground(in) {
			_ = term.Restore(int(in.Fd()), before) // nothing more can be done if these fail
			_, _ = out.WriteString(ansi.ResetModeBracketedPaste + ansi.ResetModifyOtherKeys + ansi.KittyKeyboard(0, 1) + ansi.ShowCursor + "\n")
		}
	}))
	return func() { keys.restore.Store(nil) }
}
