package web

import (
	"bytes"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/html"

	"github.com/architect-sdk/architect/internal/text"
)

// render returns a page's main content as light Markdown: headings, lists, tables, code and links.
func render(page *html.Node, base *url.URL) string {
	placeStreamed(page)
	content, title, moved := page, "", ""
	for n := range page.Descendants() {
		switch {
		case n.Type != html.ElementNode:
		case n.Data == "title" && title == "" && n.Namespace == "":
			title = words(n)
		case n.Data == "base" && attribute(n, "href") != "":
			if stated, err := base.Parse(attribute(n, "href")); err == nil {
				base = stated
			}
		case n.Data == "meta" && strings.EqualFold(attribute(n, "http-equiv"), "refresh"):
			_, target, _ := strings.Cut(attribute(n, "content"), "=")
			if to, err := base.Parse(strings.Trim(target, `'" `)); err == nil && target != "" {
				moved = "\n\n[The page leads on to " + to.Redacted() + "]"
			}
		case content == page && (n.Data == "main" || attribute(n, "role") == "main") && !unseen(n) && words(n) != "":
			content = n
		}
	}
	w := &writer{base: base}
	w.children(content)
	body := strings.TrimSpace(string(w.out))
	if body != "" && !strings.Contains(body[:min(len(body), 300)], title) {
		body = title + "\n\n" + body
	}
	return body + moved
}

type writer struct {
	base *url.URL
	out  []byte
	// bullet is the length of out just after the last item's mark.
	bullet  int
	numbers []int // the next number of each open list, or -1 for one with bullets
}

func (w *writer) write(s string) { w.out = append(w.out, s...) }

// breakLine ends the text so far with at least n line breaks.
func (w *writer) breakLine(n int) {
	if len(w.out) == w.bullet { // a block that opens a list item stays beside its mark
		return
	}
	w.out = bytes.TrimRight(w.out, " ")
	for !bytes.HasSuffix(w.out, []byte("\n\n")[:n]) {
		w.write("\n")
	}
}

func (w *writer) children(n *html.Node) {
	for child := range n.ChildNodes() {
		if len(w.out) > maxBytes { // links, once resolved, can make the text longer than the page
			return
		}
		if child.Type == html.TextNode {
			w.text(child.Data)
		} else if child.Type == html.ElementNode && !unseen(child) {
			w.element(child)
		}
	}
}

func (w *writer) text(s string) {
	for _, r := range s {
		if !unicode.IsSpace(r) {
			w.write(string(r))
		} else if n := len(w.out); n > 0 && w.out[n-1] != ' ' && w.out[n-1] != '\n' {
			w.write(" ")
		}
	}
}

func (w *writer) block(n *html.Node, breaks int, prefix string) {
	w.breakLine(breaks)
	w.write(prefix)
	w.children(n)
	w.breakLine(breaks)
}

func (w *writer) element(n *html.Node) {
	switch n.Data {
	case "h1", "h2", "h3", "h4", "h5", "h6":
		w.block(n, 2, strings.Repeat("#", int(n.Data[1]-'0'))+" ")
	case "p", "table", "blockquote", "section", "article", "dl":
		w.block(n, 2, "")
	case "div", "tr", "br", "hr", "dt", "dd", "summary", "figure", "figcaption", "caption", "header", "aside", "address":
		w.block(n, 1, "")
	case "li":
		w.item(n)
	case "ul", "ol":
		first, err := strconv.Atoi(attribute(n, "start"))
		if n.Data == "ul" {
			first = -1
		} else if err != nil {
			first = 1
		}
		w.numbers = append(w.numbers, first)
		w.block(n, 1, "")
		w.numbers = w.numbers[:len(w.numbers)-1]
	case "td", "th":
		w.cell(n)
	case "sup": // or 2 to the 10th would read as 210
		w.between(n, "^", "")
	case "del", "s", "strike":
		w.between(n, "~~", "~~")
	case "button", "label":
		w.between(n, " ", " ")
	case "pre":
		w.breakLine(2)
		w.write("```\n" + strings.Trim(verbatim(n), "\n") + "\n```\n\n")
	case "code":
		w.write("`" + words(n) + "`")
	case "img":
		w.text(attribute(n, "alt"))
	case "a":
		before, href := len(w.out), attribute(n, "href")
		w.children(n)
		if to, err := w.base.Parse(href); err == nil && href != "" && href[0] != '#' && len(w.out) > before && strings.HasPrefix(to.Scheme, "http") {
			w.text(" <" + to.Redacted() + ">")
		}
	default:
		w.children(n)
	}
}

func (w *writer) between(n *html.Node, before, after string) {
	w.text(before)
	w.children(n)
	w.text(after)
}

func (w *writer) item(n *html.Node) {
	mark := "- "
	if last := len(w.numbers) - 1; last >= 0 && w.numbers[last] >= 0 {
		mark = strconv.Itoa(w.numbers[last]) + ". "
		w.numbers[last]++
	}
	w.breakLine(1)
	w.write(mark)
	w.bullet = len(w.out)
	w.children(n)
	w.bullet = 0
	w.breakLine(1)
}

// cell keeps a row on one line, unless the table lays out code or a whole page.
func (w *writer) cell(n *html.Node) {
	from := len(bytes.TrimRight(w.out, " "))
	w.children(n)
	if inner := w.out[from:]; len(inner) < 1000 && !bytes.Contains(inner, []byte("```")) {
		line := string(inner)
		w.out = w.out[:from]
		w.text(" " + line)
	}
	w.text(" | ")
}

// unseen reports whether an element is not part of what a reader came for.
func unseen(n *html.Node) bool {
	switch n.Data {
	case "head", "script", "style", "noscript", "template", "svg", "iframe", "nav", "footer", "select", "dialog":
		return true
	}
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool {
		hidden := a.Key == "hidden" && a.Val != "until-found" || a.Key == "aria-hidden" && a.Val == "true" ||
			a.Key == "style" && strings.Contains(strings.ReplaceAll(a.Val, " ", ""), "display:none")
		return hidden && !isTabPanel(n) || a.Key == "role" && (a.Val == "navigation" || a.Val == "banner" || a.Val == "contentinfo")
	})
}

func attribute(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

func verbatim(n *html.Node) string {
	var out strings.Builder
	for d := range n.Descendants() {
		if d.Type == html.TextNode && !unseen(d.Parent) {
			out.WriteString(d.Data)
		} else if d.Type == html.ElementNode && (d.Data == "br" || d.Data == "div" && out.Len() > 0 && !strings.HasSuffix(out.String(), "\n")) {
			out.WriteByte('\n')
		}
	}
	return out.String()
}

func words(n *html.Node) string { return text.Line(verbatim(n)) }
