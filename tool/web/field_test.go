package web_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"github.com/matryer/is"

	"github.com/architect-sdk/architect/tool"
	"github.com/architect-sdk/architect/tool/web"
)

// behindProxy returns fetch_page with h as its proxy, which passes nothing on. Only wiki.example.com has an address here.
func behindProxy(t *testing.T, h http.HandlerFunc) tool.Tool {
	proxy := httptest.NewServer(h)
	t.Cleanup(proxy.Close)
	return web.Fetch(web.WithProxy(func(*http.Request) (*url.URL, error) { return url.Parse(proxy.URL) }),
		web.WithResolver(func(_ context.Context, _, host string) ([]netip.Addr, error) {
			if host == "wiki.example.com" {
				return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
			}
			return nil, errors.New("no such host")
		}))
}

func TestTheProxyGetsOnlyPublicTargets(t *testing.T) {
	var asked []string
	fetch := behindProxy(t, func(w http.ResponseWriter, r *http.Request) {
		if asked = append(asked, r.URL.String()); r.URL.Path == "/away" {
			http.Redirect(w, r, "http://wiki.example.com/", http.StatusFound)
		}
		fmt.Fprint(w, "through the proxy")
	})
	has(t, outcome(fetch, `{"url":"http://docs.example.com/a"}`), "through the proxy")
	for _, target := range []string{"docs.example.com/away", "wiki.example.com", "127.0.0.1", "0x7f.1", "wiki", "wiki.internal."} {
		has(t, outcome(fetch, `{"url":"http://`+target+`"}`), "is not a public address")
	}
	is.New(t).Equal(asked, []string{"http://docs.example.com/a", "http://docs.example.com/away"})
}

func TestALongPageIsReadInParts(t *testing.T) {
	fetch := behindProxy(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "añbñcñ") })
	has(t, outcome(fetch, `{"url":"http://a.example.com","offset":2,"max_chars":2}`), "\n\nbñ\n[Cut at 4 of 6 characters: continue with offset 4.]")
	is.New(t).True(strings.HasSuffix(outcome(fetch, `{"url":"http://a.example.com","offset":4}`), "\n\ncñ"))
	has(t, outcome(fetch, `{"url":"http://a.example.com","offset":6}`), "which has 6 characters")
}

func TestTabsAndStreamedBlocksAreKept(t *testing.T) {
	fetch := behindProxy(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<html><main><div role="tabpanel" hidden>one</div><div class="tab-pane" style="display: none">two</div><p hidden>unseen</p>`+
			`<template id="B:0"></template><p>five</p></main>`+
			`<div hidden id="S:0"><p>three</p><template id="P:1"></template></div><div hidden id="S:1"><p>four</p></div>`)
	})
	has(t, outcome(fetch, `{"url":"http://a.example.com"}`), "one\ntwo\n\nthree\n\nfour\n\nfive")
}
