package label

import "testing"

func TestOpeningIsWholeSentences(t *testing.T) {
	t.Parallel()
	const line = "Lock it first, e.g. With `a. B`. Then write. And go on for rather longer than fits."
	for limit, want := range map[int]string{10: "", 40: "Lock it first, e.g. With `a. B`.", 50: "Lock it first, e.g. With `a. B`. Then write.", 99: line} {
		if got := Opening(line, limit); got != want {
			t.Errorf("within %d: got %q, want %q", limit, got, want)
		}
	}
	if got := Opening("先にロックする。それから書き込む。", 10); got != "先にロックする。" {
		t.Errorf("got %q", got)
	}
}

func TestForce(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]Force{
		"Workers use one queue, not two.": Describes, "Tests: prefer real files.": Advises, "Use one queue. Do not add more.": Insists, "": Describes,
	} {
		if got := ForceOf(text); got != want {
			t.Errorf("%q: got %d, want %d", text, got, want)
		}
	}
}
