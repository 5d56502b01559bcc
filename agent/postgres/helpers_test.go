package postgres_test

import (
	"context"
	"crypto/rand"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/matryer/is"

	"github.com/architect-sdk/architect/agent/postgres"
	"github.com/architect-sdk/architect/agent/store"
)

// scratch returns the configuration of a pool of two connections to an empty schema.
func scratch(t *testing.T) *pgxpool.Config {
	url := os.Getenv("ARCHITECT_TEST_POSTGRES")
	if url == "" {
		t.Skip("needs PostgreSQL: run under .ci/services")
	}
	t.Parallel()
	is := is.New(t)
	config, err := pgxpool.ParseConfig(url)
	is.NoErr(err)
	schema := "test_" + strings.ToLower(rand.Text())
	config.MaxConns, config.ConnConfig.RuntimeParams["search_path"] = 2, schema
	pool := connect(t, config)
	_, err = pool.Exec(t.Context(), "CREATE SCHEMA "+schema)
	is.NoErr(err)
	t.Cleanup(func() {
		_, err := pool.Exec(context.Background(), "DROP SCHEMA "+schema+" CASCADE")
		is.NoErr(err)
	})
	return config
}

func connect(t *testing.T, config *pgxpool.Config) *pgxpool.Pool {
	pool, err := pgxpool.NewWithConfig(t.Context(), config.Copy())
	is.New(t).NoErr(err)
	t.Cleanup(pool.Close)
	return pool
}

func replica(t *testing.T, config *pgxpool.Config, options ...postgres.Option) store.Store {
	sessions, err := postgres.Open(t.Context(), connect(t, config), options...)
	is.New(t).NoErr(err)
	return sessions
}

// A link is a TCP proxy to the database that a test can cut.
type link struct {
	mu    sync.Mutex
	down  bool
	conns []net.Conn
	// silent drops what is sent, and closes nothing, as a broken network does.
	silent atomic.Bool
}

func throughLink(t *testing.T, config *pgxpool.Config) (*pgxpool.Config, *link) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	is.New(t).NoErr(err)
	l := &link{}
	t.Cleanup(func() { listener.Close(); l.set(true) })
	server := net.JoinHostPort(config.ConnConfig.Host, strconv.Itoa(int(config.ConnConfig.Port)))
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			l.join(near, server)
		}
	}()
	config = config.Copy()
	config.ConnConfig.Host, config.ConnConfig.Port = "127.0.0.1", listener.Addr().(*net.TCPAddr).AddrPort().Port()
	config.ConnConfig.Fallbacks = nil
	return config, l
}

func (l *link) join(near net.Conn, server string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.down {
		near.Close()
		return
	}
	far, err := net.Dial("tcp", server)
	if err != nil {
		near.Close()
		return
	}
	l.conns = append(l.conns, near, far)
	pipe := func(to, from net.Conn) { _, _ = io.Copy(lossy{to, l}, from); to.Close() }
	go pipe(near, far)
	go pipe(far, near)
}

type lossy struct {
	to   io.Writer
	link *link
}

func (w lossy) Write(p []byte) (int, error) {
	if w.link.silent.Load() {
		return len(p), nil
	}
	return w.to.Write(p)
}

func (l *link) set(down bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.down = down
	for _, conn := range l.conns {
		conn.Close()
	}
	l.conns = nil
}
