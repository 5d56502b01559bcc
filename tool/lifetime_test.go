package tool_test

import (
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/tool"
)

type closer func()

func (c closer) Close() { c() }

func TestOpeningOneResourceMayKeepAnother(t *testing.T) {
	is := is.New(t)
	ctx, end := tool.WithLifetime(t.Context())
	type key string
	var closed []string
	named := func(name string) closer { return func() { closed = append(closed, name) } }
	_, err := tool.Keep(ctx, key("server"), func() (closer, error) {
		_, err := tool.Keep(ctx, key("folder"), func() (closer, error) { return named("folder"), nil })
		return named("server"), err
	})
	is.NoErr(err)
	end()
	is.Equal(closed, []string{"server", "folder"})
}
