package work_test

import (
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/internal/filetest"
	"github.com/architect-sdk/architect/internal/host"
	"github.com/architect-sdk/architect/internal/work"
)

func TestATransactionIsSettledOnce(t *testing.T) {
	is := is.New(t)
	p := filetest.New(t, filetest.Files{"a": "1\n"})
	transaction, err := work.From(p.Ctx).Begin(p.Ctx, "test", host.Everything, nil)
	is.NoErr(err)
	is.True(transaction.Keep(p.Ctx) != nil) // it has not ended
	p.Write("a", "2\n")
	_, err = transaction.End(p.Ctx)
	is.NoErr(err)
	transaction.Cancel(p.Ctx)
	is.Equal(transaction.State(), host.Ended)
	_, err = transaction.End(p.Ctx)
	is.True(err != nil)
	is.NoErr(transaction.Keep(p.Ctx))
	_, err = transaction.Revert(p.Ctx)
	is.True(err != nil)
	is.Equal(p.Read("a"), "2\n")
}
