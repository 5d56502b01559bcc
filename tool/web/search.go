package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/architect-sdk/architect/internal/text"
	"github.com/architect-sdk/architect/tool"
)

type query struct {
	Query      string `json:"query"`
	MaxResults int    `json:"max_results,omitempty"`
}

type hit struct {
	Title   string `json:"title"`
	URL     string `json:"url"`
	Snippet string `json:"content"`
}

var errLayout = errors.New("the search service's answer was not recognised, so there may or may not be results: it may be blocking automated searches")

// Search returns web_search, which gives titles, addresses and snippets from DuckDuckGo, or from Tavily.
func Search(options ...Option) tool.Tool {
	s := configure(options)
	if u, err := url.Parse(s.searchURL); err == nil && u.Host != "" {
		s.allowed = append(s.allowed, u.Host)
	}
	backend, usual := s.duckDuckGo, "https://html.duckduckgo.com/html/"
	if s.tavily {
		backend, usual = s.askTavily, "https://api.tavily.com/search"
	}
	s.searchURL = cmp.Or(s.searchURL, usual)
	shown, _, _ := strings.Cut(s.searchURL, "?") // a query may hold a key
	return tool.Func("web_search", "Search the web.", func(ctx context.Context, in query) (string, error) {
		if strings.TrimSpace(in.Query) == "" {
			return "", errors.New("the query is empty")
		}
		in.MaxResults = min(cmp.Or(max(in.MaxResults, 0), 5), 20)
		hits, err := backend(ctx, in)
		var out strings.Builder
		for i, h := range hits[:min(len(hits), in.MaxResults)] {
			fmt.Fprintf(&out, "%d. %s\n%s\n%s\n\n", i+1, brief(h.Title), text.Line(h.URL), brief(h.Snippet))
		}
		return cmp.Or(strings.TrimSpace(out.String()), "No results."), err
	}, tool.ReadOnly(), tool.WithPreview(func(context.Context, query) (tool.Effect, error) {
		return tool.Effect{URL: shown}, nil
	}))
}

func brief(s string) string { return text.Head(text.Line(s), 500) }

func (s *settings) submit(request *http.Request) (*download, error) {
	d, err := s.download(request)
	switch quoting, ok := errors.AsType[*url.Error](err); {
	case ok: // the address may hold a key
		return nil, fmt.Errorf("the search service at %s: %w", request.URL.Host, quoting.Err)
	case err != nil:
		return nil, err
	case d.status != http.StatusOK:
		return nil, fmt.Errorf("the search service answered %d %s in place of results", d.status, http.StatusText(d.status))
	}
	return d, nil
}

func (s *settings) askTavily(ctx context.Context, in query) ([]hit, error) {
	if s.key == "" {
		return nil, errors.New("searching with Tavily needs a key: the user must set TAVILY_API_KEY")
	}
	body, _ := json.Marshal(in) // a string and a number
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.searchURL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+s.key)
	d, err := s.submit(request)
	if err != nil {
		return nil, err
	}
	var answer struct{ Results []hit }
	if json.Unmarshal(d.body, &answer) != nil || answer.Results == nil {
		return nil, errLayout
	}
	return answer.Results, nil
}

func (s *settings) duckDuckGo(ctx context.Context, in query) (hits []hit, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.searchURL, nil)
	if err != nil {
		return nil, err
	}
	values := request.URL.Query()
	values.Set("q", in.Query)
	request.URL.RawQuery = values.Encode()
	d, err := s.submit(request)
	if err != nil {
		return nil, err
	}
	page, err := d.html()
	if err != nil {
		return nil, err
	}
	saysNone, inHit := false, false
	for n := range page.Descendants() {
		switch {
		case hasClass(n, "no-results", "result--no-result"):
			saysNone = true
		case hasClass(n, "result__a", "result-link"):
			target := destination(d.url, attribute(n, "href"))
			if inHit = target != ""; inHit {
				hits = append(hits, hit{Title: words(n), URL: target})
			}
		case inHit && hasClass(n, "result__snippet", "result-snippet"):
			hits[len(hits)-1].Snippet = words(n)
		}
	}
	if len(hits) == 0 && !saysNone {
		return nil, errLayout
	}
	return hits, nil
}

// destination unwraps DuckDuckGo's redirect, and returns "" for an advertisement.
func destination(base *url.URL, href string) string {
	u, err := base.Parse(href)
	if err == nil && u.Query().Has("uddg") {
		u, err = url.Parse(u.Query().Get("uddg"))
	}
	if err != nil || href == "" || u.Path == "/y.js" || !strings.HasPrefix(u.Scheme, "http") {
		return ""
	}
	return u.String()
}

func hasClass(n *html.Node, names ...string) bool {
	return slices.ContainsFunc(strings.Fields(attribute(n, "class")), func(class string) bool { return slices.Contains(names, class) })
}
