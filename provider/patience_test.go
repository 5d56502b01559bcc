package provider_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/architect-sdk/architect/provider"
)

func TestPatienceIsForABusyProviderOnly(t *testing.T) {
	for failure, patient := range map[provider.Error]bool{
		{Fault: provider.ErrRateLimit}:                          true,
		{Fault: provider.ErrUnavailable, Status: 529}:           true,
		{Fault: provider.ErrUnavailable, Message: "Overloaded"}: true,
		{Fault: provider.ErrUnavailable, Message: "refused"}:    false,
		{Fault: provider.ErrRateLimit, RetryAfter: time.Hour}:   false,
	} {
		synctest.Test(t, func(t *testing.T) { // on a clock of its own
			failing := provider.Func(func(context.Context, *provider.Request) (*provider.Response, error) { return nil, &failure })
			began := time.Now()
			_, err := provider.Retry(failing, 2, provider.WithPatience(time.Minute)).Generate(t.Context(), &provider.Request{})
			if waited := time.Since(began); err == nil || waited >= time.Minute != patient || waited > 75*time.Second {
				t.Errorf("%v: gave up after %s", err, waited)
			}
		})
	}
}
