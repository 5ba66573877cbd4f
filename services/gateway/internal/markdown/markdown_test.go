package markdown_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/cairn/cairn/services/gateway/internal/markdown"
)

var cases = map[string]string{
	"Use **cents** and `int64`":                 "<p>Use <strong>cents</strong> and <code>int64</code></p>",
	"Return a List<String>":                     "<p>Return a List&lt;String&gt;</p>",
	"<script>alert(1)</script>":                 "<p>&lt;script&gt;alert(1)&lt;/script&gt;</p>",
	"[a](javascript:alert(1))":                  "<p>a</p>",
	"[a](JaVa&#115;cript:alert(1))":             "<p>a</p>",
	"<javascript:alert(1)>":                     "<p>javascript:alert(1)</p>",
	"[a](/v1/backup) [b](//example.invalid)":    "<p>a b</p>",
	"![a](data:image/png;base64,AA)":            "<p>a</p>",
	"![a](https://example.invalid/a.png?b=\"c)": `<p><a href="https://example.invalid/a.png?b=%22c" rel="noopener noreferrer nofollow" target="_blank">a</a></p>`,
	"```\"><b>\nx\n```":                         "<pre><code class=\"language-&quot;&gt;&lt;b&gt;\">x\n</code></pre>",

	"| Tool | Runs |\n|:--|--:|\n| `make` | <b> |": "<table><tr><th>Tool</th><th>Runs</th></tr><tr><td><code>make</code></td><td>&lt;b&gt;</td></tr></table>",
	"Ports:\na | b\n--- | ---\n1 \\| 2\n| | 3 | 4": "<p>Ports:</p>\n<table><tr><th>a</th><th>b</th></tr><tr><td>1 | 2</td><td></td></tr><tr><td></td><td>3</td><td>4</td></tr></table>",
	"a | b\n|---|": "<p>a | b<br>\n|---|</p>",
}

func TestStoredTextStaysText(t *testing.T) {
	for text, want := range cases {
		if got := strings.TrimSpace(markdown.HTML(text)); got != want {
			t.Errorf("%q gave\n%s, want\n%s", text, got, want)
		}
	}
}

func FuzzOnlyHarmlessTagsComeOut(f *testing.F) {
	harmless := regexp.MustCompile(`</?(p|br|hr|h[1-6]|em|strong|code|pre|ul|ol|li|blockquote|a|table|t[rhd])>|<ol start="\d+">|<code class="[^"<>]*">|` +
		`<a href="(?i:https?|mailto):[^"<>]*" rel="noopener noreferrer nofollow" target="_blank">`)
	for text := range cases {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if rendered := markdown.HTML(text); strings.Contains(harmless.ReplaceAllString(rendered, ""), "<") {
			t.Errorf("%q gave %s", text, rendered)
		}
	})
}
