// Package pages holds the dashboard: plain HTML, CSS and JavaScript modules that call the public API.
package pages

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"
)

// Root is the path that the pages are served under.
const Root = "/ui/"

// policy allows the server's own files and nothing inline, and lets only rendered Markdown be assigned as HTML.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types markdown"

//go:embed static
var static embed.FS

// Handler serves the files, and the application itself for any path that names none.
func Handler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		name := strings.TrimPrefix(request.URL.Path, Root)
		if path.Ext(name) == "" {
			name = "index.html"
		}
		file, err := static.ReadFile("static/" + name)
		if err != nil {
			http.NotFound(w, request)
			return
		}
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cache-Control", "no-cache")
		header.Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(file)))
		http.ServeContent(w, request, name, time.Time{}, bytes.NewReader(file))
	})
}
