// Package markdown renders stored text as HTML that can neither run nor fetch anything.
//
// It uses goldmark's core alone. Its extensions, and HTML sanitisers, compile many patterns as the program starts,
// which every hook would wait for.
package markdown

import (
	"html"
	"net/url"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
)

// HTML renders CommonMark and tables. HTML in the text is shown as it was typed, an image becomes a link to itself,
// and only http, https and mailto links are kept.
func HTML(text string) string {
	// With no parsers for HTML, "<" is a character like any other.
	converter := goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(
				util.Prioritized(parser.NewSetextHeadingParser(), 100), util.Prioritized(parser.NewThematicBreakParser(), 200),
				util.Prioritized(parser.NewListParser(), 300), util.Prioritized(parser.NewListItemParser(), 400),
				util.Prioritized(parser.NewCodeBlockParser(), 500), util.Prioritized(parser.NewATXHeadingParser(), 600),
				util.Prioritized(parser.NewFencedCodeBlockParser(), 700), util.Prioritized(parser.NewBlockquoteParser(), 800),
				util.Prioritized(parser.NewParagraphParser(), 1000)),
			parser.WithInlineParsers(
				util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewLinkParser(), 200),
				util.Prioritized(parser.NewAutoLinkParser(), 300), util.Prioritized(parser.NewEmphasisParser(), 500)),
			parser.WithParagraphTransformers(append(parser.DefaultParagraphTransformers(), util.Prioritized(tables{}, 200))...))),
		goldmark.WithRendererOptions(goldhtml.WithHardWraps(),
			renderer.WithNodeRenderers(util.Prioritized(links{}, 1), util.Prioritized(tables{}, 2))))
	var rendered strings.Builder
	_ = converter.Convert([]byte(text), &rendered) // only the writer can fail
	return rendered.String()
}

// links renders every node that holds an address.
type links struct{}

func (links) RegisterFuncs(nodes renderer.NodeRendererFuncRegisterer) {
	for _, kind := range []ast.NodeKind{ast.KindLink, ast.KindImage, ast.KindAutoLink} {
		nodes.Register(kind, renderLink)
	}
}

func renderLink(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	var address, label string
	switch n := node.(type) {
	case *ast.Link:
		address = string(util.URLEscape(n.Destination, true))
	case *ast.Image:
		address = string(util.URLEscape(n.Destination, true))
	case *ast.AutoLink:
		address, label = string(n.URL(source)), string(n.Label(source))
	}
	if label == "" && !node.HasChildren() {
		label = address
	}
	parsed, err := url.Parse(address)
	kept := err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https" || parsed.Scheme == "mailto")
	var written string
	switch {
	case entering && kept:
		written = `<a href="` + html.EscapeString(address) + `" rel="noopener noreferrer nofollow" target="_blank">` + html.EscapeString(label)
	case entering:
		written = html.EscapeString(label)
	case kept:
		written = "</a>"
	}
	_, err = w.WriteString(written)
	return ast.WalkContinue, err
}
