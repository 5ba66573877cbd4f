package architecture

import (
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

type page struct{ links, anchors []string }

var notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)

func parsePage(markdown string) (p page) {
	source := []byte(markdown)
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.Heading: // as GitHub names it
			words := notInAnchors.ReplaceAllString(strings.ToLower(string(node.Lines().Value(source))), "")
			p.anchors = append(p.anchors, strings.ReplaceAll(words, " ", "-"))
		}
		return ast.WalkContinue, nil
	})
	return p
}

func TestEveryRelativeLinkResolves(t *testing.T) {
	names, err := filesEndingIn(".md")
	if err != nil || len(names) == 0 {
		t.Fatalf("found %d pages: %v", len(names), err)
	}
	pages := map[string]page{}
	for _, name := range names {
		pages[name] = parsePage(read(t, name))
	}
	for name, p := range pages {
		for _, link := range p.links {
			address, err := url.Parse(link)
			if err != nil {
				t.Errorf("%s: %v", name, err)
				continue
			}
			if address.IsAbs() {
				continue
			}
			target := name
			if address.Path != "" {
				target = path.Join(path.Dir(name), address.Path)
			}
			if _, err := fs.Stat(repository, target); err != nil {
				t.Errorf("%s links to %s, which is not there", name, link)
			} else if linked, isPage := pages[target]; isPage && address.Fragment != "" && !slices.Contains(linked.anchors, address.Fragment) {
				t.Errorf("%s links to %s, but that page's headings are %s", name, link, strings.Join(linked.anchors, ", "))
			}
		}
	}
}
