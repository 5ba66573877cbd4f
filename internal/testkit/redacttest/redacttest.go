// Package redacttest makes credentials for tests to plant. They are made at run time, so that no scanner finds one in the repository.
package redacttest

import (
	"math/rand/v2"
	"strings"
)

const (
	digits       = "0123456789"
	hexDigits    = digits + "abcdef"
	capitals     = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alphanumeric = capitals + "abcdefghijklmnopqrstuvwxyz" + digits
	urlSafe      = alphanumeric + "_-"
	base64Digits = alphanumeric + "+/"
)

// Credential is a Secret between the texts that announce it.
type Credential struct{ Kind, Before, Secret, After string }

func (c Credential) String() string { return c.Before + c.Secret + c.After }

// Credentials returns a new one of each kind.
func Credentials(random *rand.Rand) []Credential {
	draw := func(alphabet string, n int) string {
		var out strings.Builder
		for range n {
			out.WriteByte(alphabet[random.IntN(len(alphabet))])
		}
		return out.String()
	}
	word := func(n int) string { return draw(alphanumeric, n) }
	password := "h" + word(9) + "7"
	keyLines := draw(base64Digits, 64) + "\n" + draw(base64Digits, 64)
	begin, end := "-----BEGIN RSA "+"PRIVATE KEY-----\n", "\n-----END RSA "+"PRIVATE KEY-----"
	return []Credential{
		{"AWS key id", "AKIA", draw(capitals+"234567", 16), ""},
		{"AWS secret", "aws_secret_access_key = ", draw(base64Digits, 40), ""},
		{"AWS CSV", "AKIA" + draw(capitals, 16) + ",", draw(base64Digits, 40), ""},
		{"GitHub", "ghp_", word(36), ""},
		{"GitHub fine-grained", "github_pat_", word(22) + "_" + word(59), ""},
		{"GitLab", "glpat-", draw(urlSafe, 20), ""},
		{"Slack", "xoxb-", draw(digits, 12) + "-" + draw(digits, 13) + "-" + word(24), ""},
		{"Slack webhook", "https://hooks.slack.com/services/T" + draw(capitals, 8) + "/B" + draw(capitals, 8) + "/", word(24), ""},
		{"OpenAI", "sk-", word(48), ""},
		{"OpenAI project", "sk-proj-", draw(urlSafe, 200), ""},
		{"Anthropic", "sk-ant-api03-", draw(urlSafe, 95), ""},
		{"Stripe", "sk_live_", word(24), ""},
		{"Stripe webhook", "whsec_", word(32), ""},
		{"Google", "AIza", draw(urlSafe, 35), ""},
		{"Google OAuth", "ya29.", draw(urlSafe, 120), ""},
		{"npm", "npm_", word(36), ""},
		{"PyPI", "pypi-", draw(urlSafe, 150), ""},
		{"Hugging Face", "hf_", draw(alphanumeric[:52], 34), ""},
		{"Docker Hub", "dckr_pat_", draw(urlSafe, 27), ""},
		{"SendGrid", "SG.", draw(urlSafe, 22) + "." + draw(urlSafe, 43), ""},
		{"Twilio", "SK", draw(hexDigits, 32), ""},
		{"Mailgun", "key-", draw(hexDigits, 32), ""},
		{"Mailchimp", "", draw(hexDigits, 32), "-us14"},
		{"Shopify", "shpat_", draw(hexDigits, 32), ""},
		{"DigitalOcean", "dop_v1_", draw(hexDigits, 64), ""},
		{"Vault", "hvs.", draw(urlSafe, 90), ""},
		{"Terraform", word(14) + ".atlasv1.", word(67), ""},
		{"Entra", word(3) + "8Q~", draw(urlSafe, 34), ""},
		{"Telegram", draw(digits, 10) + ":AA", draw(urlSafe, 33), ""},
		{"Discord", "MT" + word(24) + "." + word(6) + ".", draw(urlSafe, 38), ""},
		{"Cairn", "cairn_" + draw(hexDigits, 12) + "_", draw(hexDigits, 48), ""},
		{"JWT", "eyJ" + word(33) + ".eyJ" + word(60) + ".", draw(urlSafe, 43), ""},
		{"private key", begin, keyLines + "\n" + word(10) + "==", end},
		{"private key cut short", begin, keyLines, ""},
		{"private key's end", "", keyLines, end},
		{"database URL", "postgres://app:", password, "@db.example.com:5432/app"},
		{"URL with a raw @", "redis://:", "p@" + password, "@cache.example.com"},
		{"token as URL user", "https://", draw(hexDigits, 40), "@git.example.com/a.git"},
		{"MySQL DSN", "app:", password, "@tcp(db:3306)/app"},
		{"Azure storage", "AccountName=app;AccountKey=", draw(base64Digits, 86) + "==", ";EndpointSuffix=example.com"},
		{"connection string", "Server=db;Password=", password, ";Pooling=true"},
		{"signed URL", "https://files.example.com/a?sv=1&sig=", word(44), "&se=2"},
		{"bearer", "Authorization: Bearer ", draw(hexDigits, 40), ""},
		{"basic", "Authorization: Basic ", word(26) + "==", ""},
		{"API key header", "curl -H 'X-Api-Key: ", draw(hexDigits, 32), "'"},
		{"UUID as key", "HEROKU_API_KEY=", draw(hexDigits, 8) + "-" + draw(hexDigits, 4) + "-4" + draw(hexDigits, 3) + "-a" + draw(hexDigits, 3) + "-" + draw(hexDigits, 12), ""},
		{"cookie", "Cookie: theme=dark; sid=", "a1" + word(30), "; lang=en"},
		{"curl", "curl -s -u admin:", password, " https://example.com"},
		{"mysql", "mysql -u root -p", password, " app"},
		{"docker login", "docker login -u ci -p ", password, ""},
		{"flag", "deploy --password ", password, ""},
		{".env", "DB_PASSWORD=", "correct.horse", ""},
		{"symbols", "export PGPASSWORD=", "k#" + password + "!&*^z", ""},
		{"passphrase", `passphrase = "`, "correct horse battery staple", `"`},
		{"YAML", "\n  password: ", "swordfish", "\n"},
		{"code", `const clientSecret: string = "`, word(32), `";`},
		{"JSON in text", `{"api_key": "`, word(32), `"}`},
		{"escaped JSON", `{\"password\":\"`, password, `\"}`},
		{"XML", "<password>", password, "</password>"},
		{"Kubernetes", "- name: DB_PASSWORD\n  value: ", password, ""},
		{"SQL", "CREATE ROLE app WITH PASSWORD '", "swordfish", "'"},
		{"netrc", "machine example.com login ci password ", password, ""},
		{"npmrc", "//packages.example.com/:_authToken=", word(36), ""},
		{"prose", "the admin password is ", password, ""},
		{"prose key", "my API key is ", word(32), ""},
	}
}
