package terms

import (
	"slices"
	"testing"
)

func TestAQueryFindsOtherSpellings(t *testing.T) {
	t.Parallel()
	for query, text := range map[string]string{
		"retrying":       "It retries twice.",
		"HTTP server":    "newHTTPServer()",
		"newhttpserver":  "new_http_server",
		"url":            "the URLs",
		"charge":         "src/billing/charge.go",
		"RESUME STRASSE": "re\u0301sumé Straße",
		"ПАРОЛЬ":         "пароль",
		"api":            "ＡＰＩ",
		"数据库":            "迁移数据库之前先备份",
		"キャッシュ":          "ビルドのｷｬｯｼｭを消す",
		"배포":             "배포는 금요일에 하지 않는다",
		"redis":          "使用Redis缓存",
	} {
		for _, term := range Of(query) {
			if !slices.Contains(Of(text), term) {
				t.Errorf("%q is not found in %q", query, text)
			}
		}
		if len(Of(query)) == 0 {
			t.Errorf("%q has no terms", query)
		}
	}
}

func TestSmallTalk(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]bool{
		"OK": true, "continue": true, "Commit.": true, "👍": true, "继续": true, "yes, please carry on": true,
		"commit message format": false, "redis": false, "数据库": false,
	} {
		if got := IsSmallTalk(Of(text)); got != want {
			t.Errorf("IsSmallTalk(%q) = %v", text, got)
		}
	}
}

func FuzzOf(f *testing.F) {
	f.Add("getURLs_v2-É\u0301 数据ー \xff --_")
	f.Fuzz(func(t *testing.T, text string) {
		if first, cached := Of(text), Of(text); !slices.Equal(first, cached) {
			t.Fatalf("Of(%q) gave %v, then %v", text, first, cached)
		}
	})
}
