package redact

import (
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/cairn/cairn/internal/testkit/redacttest"
)

func newRedactor(t testing.TB, patterns ...string) *Redactor {
	t.Helper()
	r, err := New(patterns)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestCredentialsGoAndTheirSurroundingsStay(t *testing.T) {
	r, random := newRedactor(t), rand.New(rand.NewPCG(1, 2))
	failed := map[string]bool{}
	for range 200 {
		for _, c := range redacttest.Credentials(random) {
			for _, around := range [][2]string{{"", ""}, {"Before: ", " and after."}, {"(`", "`)"}, {"\x1b[32m", "\x1b[0m"}, {"né\r\n", "\r\n終"}} {
				text := around[0] + c.String() + around[1]
				got := r.Text(text)
				leaked := strings.Contains(got, c.Secret[:8]) || strings.Contains(got, c.Secret[len(c.Secret)-8:])
				kept := strings.HasPrefix(got, strings.TrimSuffix(around[0], "32m")) && strings.HasSuffix(got, around[1])
				if (leaked || !kept || r.Text(got) != got) && !failed[c.Kind] {
					failed[c.Kind] = true
					t.Errorf("%s: %q became %q", c.Kind, text, got)
				}
			}
		}
	}
}

func ordinaryLines() []string {
	return []string{
		"Fixed in 3f786850e387550fdab836ed7e6dc881de23001b, see also 9e107d9.",
		"session 123e4567-e89b-12d3-a456-426614174000 ended",
		"cache key: 3f786850e387550fdab836ed7e6dc881de23001b",
		"Cache restored from key: Linux-maven-7266c8fe0dc1a4b09e5f3d21c07b6a58", "privateKey: Uint8Array,",
		"idempotency_key=123e4567-e89b-12d3-a456-426614174000",
		"image@sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
		`password = os.Getenv("DB_PASSWORD")`, "password = os.Getenv(…)", `password=os.environ["DB_PASSWORD"]`,
		"const token = process.env.GITHUB_TOKEN;", "connect(user=user, password=password)", "Password: cfg.Password,",
		"apiKey: config.s3.apiKey,", "token := base64Token", "password = newPassword", "  password: string;", "password: Optional[str] = None",
		"token: ${{ secrets.GITHUB_TOKEN }}", "PGPASSWORD=$DB_PASSWORD psql", "API_KEY=<your key>", "API_KEY=your-api-key-here", "password=********",
		"Authorization: Bearer $TOKEN", "Use bearer authentication-by-default.", "postgres://user:password@localhost/db", "postgres://app:${PASS}@db/app",
		"https://example.com:8080/users/a@example.com", "ssh://git@example.com/team/app.git", "http://localhost:3000/@scope/name",
		"--- PASS: TestBase64Decode2 (0.01s)", "PWD=/home/ci/app", "max_tokens=4096", "password_file=/run/secrets/db", "id-token: write",
		"The password is hashed with bcrypt.", "The password is base64-encoded.", "Error: invalid password: must be longer",
		`"password": "Password must have 8 characters"`, "Keys start with `-----BEGIN PRIVATE KEY-----` on a line.",
		"risk-assessment-for-the-new-payments-flow", "sk-learn-compatible-estimator-interface", "cairn_classifier_turns_skipped_total",
		"docker run -u 1000:1000 -p 5432:5432 postgres", "mkdir -p build", "mysql -u root -p app", "secretName: tls-cert-2024",
		"GOOGLE_APPLICATION_CREDENTIALS=/etc/app/account.json", "credentials: 'same-origin'", "Unexpected token: identifier",
	}
}

func TestOrdinaryTextSurvives(t *testing.T) {
	r := newRedactor(t)
	for _, text := range ordinaryLines() {
		if got := r.Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestExtraPatternsAndOwnEnvironment(t *testing.T) {
	t.Setenv("BILLING_SECRET", "plain words here")
	r := newRedactor(t, `ACME-\d+`, `[A-Z]{6}`, `z*`)
	want := "a [REDACTED], b [REDACTED], c [REDACTED]"
	if got := r.Text("a ACME-42, b plain words here, c ABCDEF"); got != want || r.Text(got) != want {
		t.Errorf("got %q, then %q", got, r.Text(got))
	}
	if _, err := New([]string{"("}); err == nil || !strings.Contains(err.Error(), `"("`) {
		t.Errorf("a bad pattern: %v", err)
	}
}

func TestJSON(t *testing.T) {
	token := "ghp_" + strings.Repeat("a1B2", 9)
	r := newRedactor(t)
	for document, want := range map[string]string{
		`{"b": 12345678901234567890123, "a": [1.50, "\u00e9<\ufffd"], "max_tokens": 4096}`: "",
		`{"key": "` + strings.Repeat("a1B2", 9) + `", "password": null, "token": ""}`:      "",
		`{"n": 9007199254740993, "text": "<` + token + `>"}`:                               `{"n": 9007199254740993, "text": "<[REDACTED]>"}`,
		`{"api_keys": ["a1B2c3D4e5F6", {"id": "a1B2c3D4e5F6"}], "ids": ["a1B2c3D4e5F6"]}`:  `{"api_keys": ["[REDACTED]", {"id": "a1B2c3D4e5F6"}], "ids": ["a1B2c3D4e5F6"]}`,
		`["\u0067` + token[1:] + `"]`:                                                      `["[REDACTED]"]`,
		`{"` + token + `": 1, "` + token + `x": 2}`:                                        `{"[REDACTED]": 1, "[REDACTED]#2": 2}`,
		`{"db": {"password" : "swordfish", "pin_password": 123456, "user": "app"}}`:        `{"db": {"password" : "[REDACTED]", "pin_password": "[REDACTED]", "user": "app"}}`,
		`[{"name": "DB_PASSWORD", "value": "swordfish"}, {"name": "A", "value": "text"}]`:  `[{"name": "DB_PASSWORD", "value": "[REDACTED]"}, {"name": "A", "value": "text"}]`,
		`{"a\u0000": "b\u0000\\", "c": "\ud800", "d": "` + "\xff" + `"}`:                   "{\"a\uFFFD\": \"b\uFFFD\\\\\", \"c\": \"\uFFFD\", \"d\": \"\uFFFD\"}",
	} {
		clean, changed, err := r.JSON([]byte(document))
		if err != nil || changed != (want != "") || changed && string(clean) != want || !changed && string(clean) != document {
			t.Errorf("%s became %s (changed %t, %v)", document, clean, changed, err)
		}
	}
	if _, _, err := r.JSON([]byte(`{"a": `)); err == nil {
		t.Error("malformed JSON was accepted")
	}
}

func TestNilRedactorOnlyCleans(t *testing.T) {
	var off *Redactor
	clean, _, err := off.JSON([]byte(`{"password": "sword\u0000fish"}`))
	if want := "{\"password\": \"sword\uFFFDfish\"}"; err != nil || string(clean) != want {
		t.Errorf("got %s, %v", clean, err)
	}
}

func FuzzRedact(f *testing.F) {
	for _, c := range redacttest.Credentials(rand.New(rand.NewPCG(3, 4))) {
		f.Add(c.String())
	}
	for _, form := range readTable(f, "tuned-secrets") {
		f.Add(strings.ReplaceAll(form, "{PW}", "otter417creek"))
	}
	f.Add(`{"token": "a\ud800", "b": [1e3]}`)
	r := newRedactor(f)
	f.Fuzz(func(t *testing.T, text string) {
		once := r.Text(text)
		if twice := r.Text(once); twice != once || !utf8.ValidString(once) || strings.Contains(once, "\x00") {
			t.Errorf("%q became %q, then %q", text, once, twice)
		}
		clean, _, err := r.JSON([]byte(text))
		if err != nil {
			return
		}
		if again, changed, _ := r.JSON(clean); changed || !json.Valid(clean) {
			t.Errorf("%q became %q, then %q", text, clean, again)
		}
	})
}

// BenchmarkText compares the whole redactor with one regular expression for one kind of secret.
func BenchmarkText(b *testing.B) {
	r := newRedactor(b)
	log := "2025-01-02T03:04:05.678Z [info] compiled services/billing/invoice.go in 42 ms, 17 packages cached\n"
	for name, line := range map[string]string{
		"log":         log,
		"near misses": strings.Join(ordinaryLines(), "\n"),
		"commands":    "curl mysql sqlcmd echo login zip http -",
		"lists":       `api_keys: ["a", auth=(password:` + "\n  ",
		"repeats":     "token=key_secret:-eyJ://-----BEGIN PRIVATE KEY",
	} {
		text := strings.Repeat(line, 1<<20/len(line))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				r.Text(text)
			}
		})
	}
	b.Run("log by one regexp", func(b *testing.B) {
		text, pattern := strings.Repeat(log, 1<<20/len(log)), regexp.MustCompile(`(?i)password\s*=\s*\S+`)
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			pattern.FindAllStringIndex(text, -1)
		}
	})
}
