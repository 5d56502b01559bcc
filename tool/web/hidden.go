package web

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// isTabPanel reports whether an element is the content of a tab, which is hidden only until the reader picks it.
func isTabPanel(n *html.Node) bool {
	if attribute(n, "role") == "tabpanel" {
		return true
	}
	names := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(attribute(n, "class")))
	return slices.ContainsFunc([]string{"tabpane", "tabspane", "tabcontent", "tabscontent", "tabitem", "tabbedblock", "codetab"},
		func(name string) bool { return strings.Contains(names, name) })
}

// placeStreamed does what a page's own script does with the blocks that a React server streams. Each comes hidden at the
// end of the page with an id such as S:1, and belongs where the template B:1 or P:1 stands.
func placeStreamed(page *html.Node) {
	places := map[string]*html.Node{}
	var blocks []*html.Node
	var body *html.Node
	for n := range page.Descendants() {
		id := attribute(n, "id")
		switch {
		case n.Type != html.ElementNode:
		case n.Data == "body":
			body = n
		case n.Data == "template" && id != "":
			places[strings.NewReplacer("B:", "S:", "P:", "S:").Replace(id)] = n
		case strings.Contains(id, "S:") && (unseen(n) || unseen(n.Parent)):
			blocks = append(blocks, n)
		}
	}
	for _, block := range blocks {
		parent, before := body, (*html.Node)(nil)
		if place := places[attribute(block, "id")]; place != nil {
			parent, before = place.Parent, place
		}
		if parent == nil || parent == block || slices.Contains(slices.Collect(parent.Ancestors()), block) {
			continue
		}
		for child := block.FirstChild; child != nil; child = block.FirstChild {
			block.RemoveChild(child)
			parent.InsertBefore(child, before)
		}
	}
}
