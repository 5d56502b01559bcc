package link

import (
	"context"
	"errors"
	"io"
	"iter"
	"slices"

	"github.com/architect-sdk/architect/internal/host"
)

var look = single("look", repeatable, func(ctx context.Context, c call, queries []host.Look) (answers [][]host.Entry, err error) {
	for _, query := range queries {
		entries, err := c.Look(ctx, c.rules, query)
		if err != nil {
			return nil, err
		}
		answers = append(answers, entries)
	}
	return answers, nil
})

// lookAll asks several queries in one round trip.
func (h *Host) lookAll(ctx context.Context, rules host.Rules, queries ...host.Look) ([][]host.Entry, error) {
	answers, err := look.call(ctx, h, rules, queries)
	if err == nil {
		err = checkAnswers(queries, answers, rules, h.Info())
	}
	if err != nil {
		return nil, err
	}
	return answers, nil
}

// Look implements [host.Reader].
func (h *Host) Look(ctx context.Context, rules host.Rules, query host.Look) ([]host.Entry, error) {
	if entries, ok := h.knownForms(query); ok || len(query.Names) == 0 {
		return entries, nil
	}
	if glance := host.GlanceIn(ctx); glance != nil && len(query.Gone) == 0 {
		return h.lookAtGlance(ctx, rules, query, glance)
	}
	answers, err := h.lookAll(ctx, rules, query)
	if err != nil {
		return nil, err
	}
	return answers[0], nil
}

// knownForms answers a query for nothing but forms, if the last End has brought them.
func (h *Host) knownForms(query host.Look) (entries []host.Entry, ok bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, name := range query.Names {
		form, isKnown := h.forms[name]
		if !isKnown || query.Want != host.WantForm {
			return nil, false
		}
		entries = append(entries, host.Entry{Path: name, Spelled: name, Form: form})
	}
	return entries, true
}

type contentInput struct {
	Name    host.Path
	Version host.Version
}

// A piece is part of a stream of bytes.
type piece struct {
	// Repeated is how many of the bytes the piece before had too. With those, no secret is split between two pieces.
	Repeated int
	Data     []byte
}

var content = streaming("content", repeatable, func(ctx context.Context, c call, in contentInput, send func(piece) error) error {
	const size, overlap = 512 << 10, 8 << 10
	file, err := c.Content(ctx, c.rules, in.Name, in.Version)
	if err != nil {
		return err
	}
	defer file.Close()
	buffer, repeated := make([]byte, size), 0
	for {
		n, err := io.ReadFull(file, buffer[repeated:])
		if sendErr := send(piece{repeated, buffer[:repeated+n]}); sendErr != nil {
			return sendErr
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		}
		if err != nil {
			return err
		}
		repeated = copy(buffer, buffer[size-overlap:])
	}
})

// Content implements [host.Reader].
func (h *Host) Content(ctx context.Context, rules host.Rules, name host.Path, version host.Version) (io.ReadCloser, error) {
	open := func() (*pieces, error) {
		e, err := content.start(ctx, h, rules, contentInput{name, version}, nil)
		if err != nil {
			return nil, err
		}
		r := &pieces{from: e}
		r.fill()
		if r.err != nil {
			return nil, errors.Join(r.err, r.Close())
		}
		return r, nil
	}
	r, err := open()
	if errors.Is(err, host.ErrCut) {
		r, err = open()
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// pieces reads the outputs of an operation as one stream.
type pieces struct {
	from   *exchange[piece]
	unread []byte
	err    error
}

func (r *pieces) fill() {
	p, ok, err := r.from.next()
	switch {
	case !ok && err == nil:
		r.err = io.EOF
	case !ok:
		r.err = err
	case p.Repeated < 0 || p.Repeated > len(p.Data):
		r.err = errNonsense
	default:
		r.unread = p.Data[p.Repeated:]
	}
}

func (r *pieces) Read(p []byte) (int, error) {
	for len(r.unread) == 0 && r.err == nil {
		r.fill()
	}
	if len(r.unread) == 0 {
		return 0, r.err
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *pieces) Close() error { return r.from.Close() }

var search = streaming("search", repeatable, func(ctx context.Context, c call, query host.Search, send func(host.Found) error) error {
	for found, err := range c.Search(ctx, c.rules, query) {
		if err == nil {
			err = send(found)
		}
		if err != nil {
			return err
		}
	}
	return nil
})

var errEnough = errors.New("the caller wants no more")

// Search implements [host.Reader].
func (h *Host) Search(ctx context.Context, rules host.Rules, query host.Search) iter.Seq2[host.Found, error] {
	return func(yield func(host.Found, error) bool) {
		err := search.each(ctx, h, rules, query, func(found host.Found, _ *connection) error {
			if found.Path != "" && !isInside(found.Path) && (rules.View == nil || !isAbsolute(found.Path)) {
				return badPath(found.Path)
			}
			if !yield(found, nil) {
				return errEnough
			}
			return nil
		})
		if err != nil && !errors.Is(err, errEnough) {
			yield(host.Found{}, err)
		}
	}
}

var access = single("access", repeatable, func(ctx context.Context, c call, limits host.Limits) (*host.Access, error) {
	limits.CommittedKeys = c.server.Machine
	return c.Access(ctx, c.rules, limits)
})

// Access implements [host.Runner].
func (h *Host) Access(ctx context.Context, rules host.Rules, limits host.Limits) (*host.Access, error) {
	found, err := access.call(ctx, h, rules, limits)
	if err == nil && found == nil {
		err = errNonsense
	}
	return found, err
}

var git = single("git", repeatable, func(ctx context.Context, c call, command host.Git) (host.Output, error) {
	return c.Git(ctx, c.rules, command)
})

// Git implements [host.Runner]. What it runs reads, or adds objects, so it may be repeated.
func (h *Host) Git(ctx context.Context, rules host.Rules, command host.Git) (host.Output, error) {
	output, err := git.call(ctx, h, rules, command)
	if command.Limit > 0 && len(output.Data) > command.Limit {
		output = host.Output{Data: slices.Clip(output.Data[:command.Limit]), Cut: true}
	}
	return output, err
}
