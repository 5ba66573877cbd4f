package redact

import "strings"

// sampleLength is how much of a value is read to judge it.
const sampleLength = 160

// format is a family of tokens that their issuer marks with a prefix.
type format struct {
	prefixes string // separated by spaces
	alphabet func(byte) bool
	shortest int // after the prefix
	longest  int // 0: any length
}

func formats() []format {
	upperOrDigit := func(c byte) bool { return isUpper(c) || isDigit(c) }
	urlPath := func(c byte) bool { return isURLSafe(c) || c == '/' }
	return []format{
		{"AKIA ASIA ABIA ACCA", upperOrDigit, 16, 16},                                                     // AWS key ids
		{"ABSK IQoJb3JpZ2lu FwoGZXIvYXdz", isBase64, 60, 0},                                               // AWS Bedrock keys and session tokens
		{"ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", isURLSafe, 20, 0},                                        // GitHub
		{"glpat- gldt- glrt- glptt- glcbt- gloas- glft- glsoat-", isDotted, 20, 0},                        // GitLab
		{"xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxe- xapp-", isURLSafe, 16, 0},                             // Slack
		{"sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or- sk-lf-", isURLSafe, 20, 0},                        // Anthropic, OpenAI, OpenRouter, Langfuse
		{"sk-", isURLSafe, 20, 0},                                                                         // OpenAI and compatible services
		{"sk_live_ sk_test_ rk_live_ rk_test_ whsec_", isAlnum, 16, 0},                                    // Stripe, Clerk
		{"AIza GOCSPX-", isURLSafe, 24, 0},                                                                // Google keys and client secrets
		{"ya29. 1//0", isDotted, 30, 0},                                                                   // Google OAuth
		{"npm_ hf_ gsk_ r8_ xai- pplx- rubygems_", isAlnum, 30, 0},                                        // npm, Hugging Face, Groq, Replicate, xAI, Perplexity, RubyGems
		{"pypi-", isURLSafe, 50, 0},                                                                       // PyPI
		{"oy2", isAlnum, 43, 43},                                                                          // NuGet
		{"dckr_pat_ dckr_oat_", isURLSafe, 20, 0},                                                         // Docker Hub
		{"AKCp cmVmdGtu", isAlnum, 50, 0},                                                                 // Artifactory
		{"SG.", isDotted, 50, 0},                                                                          // SendGrid
		{"SK key-", isHex, 32, 32},                                                                        // Twilio, Mailgun
		{"xkeysib-", isURLSafe, 60, 0},                                                                    // Brevo
		{"shpat_ shpss_ shpca_ shppa_", isAlnum, 32, 0},                                                   // Shopify
		{"sq0atp- sq0csp-", isURLSafe, 22, 0},                                                             // Square
		{"dop_v1_ doo_v1_ dor_v1_ dapi pul- sbp_", isHex, 32, 0},                                          // DigitalOcean, Databricks, Pulumi, Supabase
		{"sb_secret_ pscale_tkn_ pscale_pw_ napi_", isURLSafe, 30, 0},                                     // Supabase, PlanetScale, Neon
		{"hvs. hvb. hvr. dp.pt. dp.st. dp.sa. dp.ct.", isDotted, 24, 0},                                   // Vault, Doppler
		{"AGE-SECRET-KEY-1", upperOrDigit, 50, 0},                                                         // age
		{"ops_eyJ sntrys_ glc_ LS0tLS1CRUdJTiBSU0EgUFJJVkFURS LS0tLS1CRUdJTiBQUklWQVRF", isBase64, 32, 0}, // 1Password, Sentry, Grafana, keys in Base64
		{"LS0tLS1CRUdJTiBFQyBQUklWQVRF LS0tLS1CRUdJTiBPUEVOU1NIIFBSSVZBVE", isBase64, 32, 0},              // more keys in Base64
		{"sntryu_ glsa_ NRAK- PMAK- squ_ sqp_ sqa_", isURLSafe, 27, 0},                                    // Sentry, Grafana, New Relic, Postman, Sonar
		{"lin_api_ ntn_ secret_ figd_", isURLSafe, 40, 0},                                                 // Linear, Notion, Figma
		{"ATATT ATCTT ATBB", isOpaque, 28, 0},                                                             // Atlassian
		{"HRKU- nfp_ fo1_ tskey- CCIPAT_ bkua_ lsv2_ pcsk_ nvapi- tvly-", isURLSafe, 30, 0},               // Heroku, Netlify, Fly, Tailscale, CircleCI, Buildkite, LangSmith, Pinecone, NVIDIA, Tavily
		{"signkey-prod- signkey-test- signkey-branch-", isHex, 32, 0},                                     // Inngest
		{"SUA SAA SOA", upperOrDigit, 55, 55},                                                             // NATS seeds
		{"cairn_", isURLSafe, 26, 0},                                                                      // Cairn's own
		{"hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/", urlPath, 30, 0},
		{"discord.com/api/webhooks/ discordapp.com/api/webhooks/", urlPath, 40, 0},
	}
}

func formatTriggers() []trigger {
	list := []trigger{
		{word: "eyJ", match: matchJWT},
		{word: "-us", match: matchMailchimp},
		{word: ":AA", match: matchTelegram},
		{word: ".atlasv1.", match: matchInfix(len(".atlasv1."), 14, 50, isURLSafe)}, // Terraform Cloud
		{word: "Q~", match: matchInfix(len("Q~"), 4, 30, isOpaque)},                 // Microsoft Entra client secrets
	}
	for _, start := range strings.Fields("MT Mj Mz ND NT Nj Nz OD OT") { // decimal digits in Base64
		list = append(list, trigger{word: start, match: matchDiscord})
	}
	for _, f := range formats() {
		for _, prefix := range strings.Fields(f.prefixes) {
			list = append(list, trigger{word: prefix, match: func(text string, at int) span { return f.match(text, at, at+len(prefix)) }})
		}
	}
	return list
}

func (f format) match(text string, start, body int) span {
	if !startsWord(text, start) {
		return span{}
	}
	sample := window(text, body, sampleLength)
	sample = sample[:runEnd(sample, 0, f.alphabet)]
	if len(sample) < f.shortest {
		return span{}
	}
	if f.longest > 0 && (len(sample) > f.longest || has(window(text, body+len(sample), 1), isAlnum)) {
		return span{}
	}
	// Short lower-case prefixes also begin ordinary names, such as sk-learn-compatible-estimator.
	if prefix := text[start:body]; !has(sample, isUpper) && strings.ContainsAny(sample, "-_.") && isWords(sample) || prefix == "secret_" && !all(sample, isAlnum) {
		return span{}
	}
	end := trimFullStop(text, runEnd(text, body, f.alphabet))
	if f.longest == awsKeyIDBody {
		end = max(end, awsSecretEnd(text, end))
	}
	return span{start, end}
}

const awsKeyIDBody = 16

// awsSecretEnd finds the secret that follows its key id with no name of its own, as in the CSV file that AWS hands out.
func awsSecretEnd(text string, idEnd int) int {
	const secretLength = 40
	near := window(text, idEnd, 2*secretLength)
	start := runEnd(near, 0, func(c byte) bool { return c <= ' ' || isQuote(c) || strings.IndexByte(",:;|", c) >= 0 })
	secret := near[start:runEnd(near, start, isBase64)]
	if len(secret) != secretLength || all(secret, isHex) {
		return 0
	}
	return idEnd + start + secretLength
}

func trimFullStop(text string, end int) int { return len(strings.TrimRight(text[:end], ".")) }

// matchJWT also takes a token that was cut short, since its claims are readable.
func matchJWT(text string, at int) span {
	const longestHeader = 1024
	if !startsWord(text, at) || at > 0 && isURLSafe(text[at-1]) && !isAlnum(text[at-1]) && strings.Contains(text[max(0, at-sampleLength):at], "eyJ") {
		return span{}
	}
	near := window(text, at, longestHeader)
	header := runEnd(near, 0, isURLSafe)
	if header < 12 || !strings.HasPrefix(near[header:], ".") || runEnd(near, header+1, isDotted)-header < 12 {
		return span{}
	}
	return span{at, trimFullStop(text, runEnd(text, at, isDotted))}
}

func matchTelegram(text string, at int) span {
	start, end := runStart(text, at, 12, isDigit), runEnd(text, at+1, isURLSafe)
	if at-start < 8 || end-at < 32 {
		return span{}
	}
	return span{start, end}
}

func matchMailchimp(text string, at int) span {
	start, end := runStart(text, at, 33, isHex), runEnd(text, at+len("-us"), isDigit)
	if at-start < 32 || end == at+len("-us") {
		return span{}
	}
	return span{start, end}
}

func matchDiscord(text string, at int) span {
	if !startsWord(text, at) {
		return span{}
	}
	token := window(text, at, sampleLength)
	token = strings.TrimRight(token[:runEnd(token, 0, isDotted)], ".")
	user, rest, _ := strings.Cut(token, ".")
	stamp, signature, _ := strings.Cut(rest, ".")
	if len(user) < 24 || len(user) > 28 || len(stamp) != 6 || len(signature) < 27 || isWords(signature) {
		return span{}
	}
	return span{at, at + len(token)}
}

// matchInfix matches tokens whose mark has before bytes ahead of it and at least after bytes behind.
func matchInfix(markLength, before, after int, alphabet func(byte) bool) func(string, int) span {
	return func(text string, at int) span {
		start := runStart(text, at, before, alphabet)
		if at-start < before || runEnd(window(text, at+markLength, after), 0, alphabet) < after {
			return span{}
		}
		return span{start, trimFullStop(text, runEnd(text, at+markLength, alphabet))}
	}
}
