package redact

import (
	"encoding/base64"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

// The tables in testdata hold one form a line. {NL}, {ESC} and {ZWSP} stand for a line break, the escape byte and a
// zero-width space. A form with a secret has one of the placeholders of drawSecrets, and is tried with many values.
func readTable(t testing.TB, name string) []string {
	t.Helper()
	table, err := os.ReadFile("testdata/" + name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	var forms []string
	controls := strings.NewReplacer("{NL}", "\n", "{ESC}", "\x1b", "{ZWSP}", "\u200B")
	for line := range strings.Lines(string(table)) {
		if !strings.HasPrefix(line, "# ") {
			forms = append(forms, controls.Replace(strings.TrimSuffix(line, "\n")))
		}
	}
	return forms
}

func drawSecrets(random *rand.Rand) map[string]string {
	draw := func(alphabet string, n int) string {
		drawn := make([]byte, n)
		for i := range drawn {
			drawn[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(drawn)
	}
	const digits = "0123456789"
	const alphanumeric = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz" + digits
	passwords := []string{
		"h" + draw(alphanumeric, 12) + "7",
		"Lantern" + draw(digits, 4) + "!",
		"otter" + draw(digits, 3) + "creek",
		"K" + draw(alphanumeric, 5) + "#4" + draw(alphanumeric, 5) + "^z",
	}
	password := passwords[random.IntN(len(passwords))]
	return map[string]string{
		"{PW}":    password,
		"{WORD}":  "marmalade",
		"{KEY}":   draw(alphanumeric, 32),
		"{HEX}":   draw("abcdef"+digits, 40),
		"{LOGIN}": base64.StdEncoding.EncodeToString([]byte("ci:" + password)),
	}
}

// leaks returns the forms that kept six bytes or more from either end of a secret, with any of 40 values.
func leaks(t *testing.T, forms []string) (leaked []string) {
	r, random := newRedactor(t), rand.New(rand.NewPCG(5, 6))
	for _, form := range forms {
		var results []string
		tried := false
		for range 40 {
			for placeholder, secret := range drawSecrets(random) {
				if !strings.Contains(form, placeholder) {
					continue
				}
				tried = true
				got := r.Text(strings.ReplaceAll(form, placeholder, secret))
				if strings.Contains(got, secret[:6]) || strings.Contains(got, secret[len(secret)-6:]) {
					results = append(results, got)
				}
			}
		}
		if !tried {
			t.Errorf("%q has no secret", form)
		}
		if len(results) > 0 {
			leaked = append(leaked, results[0])
		}
	}
	return leaked
}

// changes returns what became of the texts that did not stay as they were.
func changes(t *testing.T, texts []string) (changed []string) {
	r := newRedactor(t)
	for _, text := range texts {
		if got := r.Text(text); got != text {
			changed = append(changed, got)
		}
	}
	return changed
}

func TestTheTablesThatTheRulesWereTunedOn(t *testing.T) {
	secrets, harmless := readTable(t, "tuned-secrets"), readTable(t, "tuned-harmless")
	leaked, changed := leaks(t, secrets), changes(t, harmless)
	t.Logf("%d of %d forms leaked, and %d of %d harmless texts changed", len(leaked), len(secrets), len(changed), len(harmless))
	for _, got := range slices.Concat(leaked, changed) {
		if !strings.HasPrefix(got, "! ") {
			t.Errorf("got %q", got)
		}
	}
}

func TestColoursStayAroundAMarker(t *testing.T) {
	got := newRedactor(t).Text("\x1b[31mpassword\x1b[0m=\x1b[1mXk2\x1b[4m9fLq8\x1b[0m done")
	if want := "\x1b[31mpassword\x1b[0m=\x1b[1m[REDACTED]\x1b[0m done"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestPiecesGiveWhatTheWholeTextGives(t *testing.T) {
	r, random := newRedactor(t), rand.New(rand.NewPCG(7, 8))
	forms := readTable(t, "tuned-secrets")
	var log strings.Builder
	for log.Len() < 20*reach {
		form := forms[random.IntN(len(forms))]
		for placeholder, secret := range drawSecrets(random) {
			form = strings.ReplaceAll(form, placeholder, secret)
		}
		log.WriteString(form + "\n終わり\n")
	}
	for name, text := range map[string]string{"lines": log.String(), "one line": strings.ReplaceAll(log.String(), "\n", " ")} {
		pieces := func(yield func(string) bool) {
			for piece := range slices.Chunk([]byte(text), 3*reach+1) {
				yield(string(piece))
			}
		}
		got := slices.Collect(r.Pieces(pieces))
		if len(got) < 3 || strings.Join(got, "") != r.Text(text) {
			t.Errorf("%s: %d pieces, which differ from the whole text's result or are too few", name, len(got))
		}
	}
}

// The bounds are the published figures. They only keep the rules from getting worse.
func TestTheTablesThatTheRulesWereNotTunedOn(t *testing.T) {
	const mostLeaks, mostChanges = 14, 1
	secrets, harmless := readTable(t, "heldout-secrets"), readTable(t, "heldout-harmless")
	leaked, changed := leaks(t, secrets), changes(t, harmless)
	t.Logf("%d of %d forms leaked, and %d of %d harmless texts changed", len(leaked), len(secrets), len(changed), len(harmless))
	if len(leaked) > mostLeaks || len(changed) > mostChanges {
		t.Errorf("leaked:\n%s\nchanged:\n%s", strings.Join(leaked, "\n"), strings.Join(changed, "\n"))
	}
}
