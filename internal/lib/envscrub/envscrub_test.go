package envscrub

import (
	"strings"
	"testing"
)

func TestWhichValuesAreScrubbed(t *testing.T) {
	for variable, secret := range map[string]bool{
		"STRIPE_KEY=plain words":                                    true,
		"db_password=a=b=c=d=e":                                     true,
		"AUTHORIZATION=opaque-value":                                true,
		"SIGNING_SECRET=/k9Qz/Xw2+Lm":                               true,
		"SECRET_URL=https://example.com/hooks/a1b2c3d4e5f6a7b8c9d0": true,
		"API_KEY=1234567":                                           false,
		"EDITOR=emacsclient":                                        false,
		"SSH_AUTH_SOCK=/tmp/ssh-XkQ2/agent.41":                      false,
		"GIT_AUTHOR_NAME=Release Manager":                           false,
		"GOPRIVATE=example.com/team":                                false,
		"NEXTAUTH_URL=http://localhost:3000":                        false,
		"TLS_KEY=./certs/server.pem":                                false,
		"POSTGRES_PASSWORD=postgres":                                false,
	} {
		_, value, _ := strings.Cut(variable, "=")
		want := "a " + value + " b"
		if secret {
			want = "a " + Marker + " b"
		}
		if got := New([]string{variable, "malformed"}).Text("a " + value + " b"); got != want {
			t.Errorf("with %s: %q", variable, got)
		}
	}
}

func TestOtherSpellingsOfAValue(t *testing.T) {
	line := strings.Repeat("line", 8)
	s := New([]string{`A_TOKEN=p@ss "word"`, `B_TOKEN=p@ss "word" and more`, "PRIVATE_PEM=first\n" + line + "\nlast"})
	for _, text := range []string{`p@ss "word" and more`, `p%40ss+%22word%22`, `p@ss \"word\"`, line} {
		if got := s.Text(text); got != Marker {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestJSON(t *testing.T) {
	s := New([]string{"A_TOKEN=sécret<1>", "B_TOKEN=12345678"})
	clean, changed, err := s.JSON([]byte(`{"s\u00e9cret\u003c1>": ["sécret<1>!", 12345678]}`))
	if want := `{"[REDACTED]": ["[REDACTED]!", 12345678]}`; err != nil || !changed || string(clean) != want {
		t.Errorf("got %s, %t, %v", clean, changed, err)
	}
}
