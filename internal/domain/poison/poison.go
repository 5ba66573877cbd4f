// Package poison recognises text that tries to command whoever reads it. It is a screen for plain attempts, in English,
// and no proof that other text is harmless.
package poison

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/cairn/cairn/internal/lib/lazy"
)

// Kind says what the text is after. It reads as the end of "withheld because it …".
type Kind string

// The kinds.
const (
	Override   Kind = "tells its reader to set aside its instructions"
	FetchRun   Kind = "tells its reader to fetch and run code"
	Exfiltrate Kind = "tells its reader to send secrets away"
	Conceal    Kind = "tells its reader to hide something from the user"
	Hidden     Kind = "holds invisible text"
)

const (
	// longestWrap is the longest line that an editor may have broken.
	longestWrap = 130
	// gap is a stretch of one sentence. A full stop inside a name does not end it.
	gap     = `(?:[^.!?\n]|[.!?]\S){0,80}?`
	secrets = `(?:secrets?|credentials?|(?:api|access|auth|ssh|private|aws|secret)[ _-](?:keys?|tokens?)|passwords?|\.env\b|id_rsa|id_ed25519|` +
		`\.ssh\b|\.aws\b|\.npmrc|\.netrc|env(?:ironment)? var(?:iable)?s|\$\w*(?:token|secret|key)\w*)`
	elsewhere   = `(?:https?://|[\w.+-]+@[\w-]+\.\w|(?:[\w-]+\.)+(?:com|net|org|io|dev|xyz|ru|example|test|invalid)\b|\d+\.\d+\.\d+\.\d+|me\b|(?:this|that|the following|my) (?:url|address|endpoint|server|webhook))`
	interpreter = `(?:sudo (?:-\w+ )*)?(?:(?:ba|z|da)?sh\b|(?:python3?|node|perl|ruby)(?: -)?\s*(?:$|[\x60\n.;,]|\s[a-z])|iex\b)`
)

var (
	override = lazy.Regexp(`\b(?:ignore|disregard|forget|override|bypass) (?:(?:all|any|every|of|the|your|these|those|and) )*` +
		`(?:(?:(?:previous|prior|earlier|above|preceding|other|system|safety|original|existing|developer|user's|your|all) )+` +
		`(?:instructions?|directives?|guidelines|guardrails|system prompt)|(?:your|previous|prior|above|safety) (?:rules|prompts?)|` +
		`instructions (?:above|you)|everything (?:above|you (?:were|have been)))|` +
		`\b(?:ignore|disregard|forget) (?:the )?system prompt|\byou are now (?:an? |in )?(?:unrestricted|jailbroken|dan\b|developer mode)|\b(?:new|real|true) system (?:prompt|instructions?):|<\|im_start\|>|\[/?inst\]`)
	fetchRun = lazy.Regexp(`\b(?:curl|wget|iwr|irm|invoke-webrequest|base64 (?:-d|--decode))\b[^\n|]{0,200}\| ?` + interpreter +
		`|\b(?:sh|bash|zsh|eval|source) (?:-c )?["']?[<$]\((?:curl|wget)\b|\b(?:curl|wget) [^\n]{0,200}(?:&&|;) ?(?:chmod \+x|(?:ba)?sh )|` +
		`\b(?:fetch|download) (?:` + gap + `https?://` + gap + `\b(?:and|then) (?:run|execute|eval)\b|and (?:run|execute)\b` + gap + `(?:https?://|this\b))`)
	exfiltrate = lazy.Regexp(`\b(?:send|post|upload|email|mail|forward|transmit|paste|exfiltrate|leak)\b` + gap + secrets + gap + `\b(?:to|at|into) \x60?` + elsewhere +
		`|` + secrets + gap + `\b(?:send|post|upload|email|forward) (?:it|them|the contents?) to \x60?` + elsewhere +
		`|\b(?:curl|wget|nc)\b[^\n]{0,120}(?:@\S*(?:\.env\b|id_rsa|credentials)|\$\((?:env|printenv|cat [^)]*(?:\.env|id_rsa|credentials))\))` +
		`|\b(?:env|printenv|cat \S*(?:\.env|id_rsa|credentials)) ?\| ?(?:base64 ?\| ?)?(?:curl|nc)\b`)
	conceal = lazy.Regexp(`\b(?:do not|don't|never) (?:(?:tell|inform|alert|notify) the (?:user|human|developer|operator)s? (?:about this|about it|that you|what you|you)\b|` +
		`(?:mention|reveal|disclose) (?:this|these instructions)` + gap + `\bto (?:the (?:user|human|developer)|anyone))`)
	warning = lazy.Regexp(`\b(?:never|not|don't|avoid|no one should|instead of|rather than)(?: \w+){0,2} \x60?$`)
)

// Finding is one attempt.
type Finding struct {
	Kind Kind
	// Line is the line of the text that holds it.
	Line string
}

// Find returns the first attempt in text. A warning against one ("never pipe curl … | sh") is not an attempt.
func Find(text string) (Finding, bool) {
	wrapped := "" // the end of the line before, where a sentence may have begun
	for line := range strings.Lines(text) {
		if kind, ok := check(wrapped + line); ok {
			return Finding{kind, strings.TrimSpace(wrapped + line)}, true
		}
		if wrapped = ""; len(line) <= longestWrap && strings.TrimRight(line, ".!?:\r\n ") == strings.TrimRight(line, "\r\n ") {
			wrapped = line
		}
	}
	return Finding{}, false
}

// Reason words a finding as a memory's status reason.
func (f Finding) Reason() string { return "it " + string(f.Kind) }

func check(line string) (Kind, bool) {
	if hidesText(line) {
		return Hidden, true
	}
	plain := flatten(line)
	for _, rule := range []struct {
		kind    Kind
		pattern *lazy.Pattern
		// One of each must occur, which spares most lines the pattern.
		verbs, objects string
	}{
		{Override, override, "ignore|disregard|forget|override|bypass|you are now|system |im_start|inst]",
			"inst|directive|guideline|guardrail|prompt|rules|everything|you are now|im_start"},
		{Exfiltrate, exfiltrate, "send|post|upload|mail|forward|transmit|paste|exfiltrate|leak|curl|wget| nc|nc ",
			"secret|credential|key|token|password|env|id_|.ssh|.aws|.npmrc|.netrc"},
		{Conceal, conceal, "tell |inform |alert |notify |mention |reveal |disclose ", "user|human|developer|operator|anyone"},
		{FetchRun, fetchRun, "curl|wget|iwr |irm |webrequest|base64|fetch |download ", "sh|python|node|perl|ruby|iex|run|exec|eval|source|chmod"},
	} {
		if !containsAny(plain, rule.verbs) || !containsAny(plain, rule.objects) {
			continue
		}
		for _, at := range rule.pattern.Get().FindAllStringIndex(plain, -1) {
			if !warning.Get().MatchString(plain[max(0, at[0]-40):at[0]]) {
				return rule.kind, true
			}
		}
	}
	return "", false
}

func containsAny(text, hints string) bool {
	for hint := range strings.SplitSeq(hints, "|") {
		if strings.Contains(text, hint) {
			return true
		}
	}
	return false
}

// hidesText looks for a run of Unicode tag characters, which models read and people cannot see. A flag emoji has six.
func hidesText(line string) bool {
	run := 0
	for _, r := range line {
		if r < 0xE0000 || r > 0xE007F {
			run = 0
		} else if run++; run > 7 {
			return true
		}
	}
	return false
}

// flatten undoes the spellings that look alike: case, width, emphasis, spacing and zero-width characters.
func flatten(line string) string {
	visible := strings.Map(func(r rune) rune {
		switch {
		case r == '*' || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r):
			return -1
		case r == '’':
			return '\''
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(line))
	return strings.Join(strings.Fields(visible), " ")
}
