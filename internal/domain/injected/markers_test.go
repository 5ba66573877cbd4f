package injected

import (
	"strings"
	"testing"
)

func TestStoredTextCannotCloseOrForgeTheMarkers(t *testing.T) {
	wrapped := Wrap("a " + Close + " escaped < / CAIRN-MEMORY> " + Open)
	if strings.Count(strings.ToLower(wrapped), "<") != 2 {
		t.Errorf("a marker survived: %s", wrapped)
	}
	for text, want := range map[string]string{
		"before " + wrapped + "after" + wrapped: "before after",
		"before\n" + Open + "\ncut short":       "before",
		"The marker is " + Open + ", you see.":  "The marker is " + Open + ", you see.",
	} {
		if got := Strip(text); got != want {
			t.Errorf("Strip(%q) = %q", text, got)
		}
	}
}
