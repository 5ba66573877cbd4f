package typed

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/lib/lazy"
)

const (
	// ApprovedPlan opens the prompt in which Claude Code hands its own plan back to itself.
	ApprovedPlan = "Implement the following plan:"
	// ownBytes is the most of a prompt that is read. People type less.
	ownBytes = 16 << 10
	// A quotation of this many words is a statement, and a shorter one a name.
	quotedWords = 5
	// A lead-in such as "The bot says:" is at most this long.
	leadInWords = 20
)

var (
	// machineLine is a shell's prompt, a log line, a stack frame, or a compiler's complaint.
	machineLine = lazy.Regexp(`^\s*(?:[❯➜⎿●⏺✗✖⨯]|[$%] \S|\[[\w:. -]+\] \S+[:\]]|(?:time|level)=|\d\d:\d\d:\d\d|\d{4}-\d\d-\d\d[T ]\d|at \S+ \(|` +
		`(?:\w*Error|error|fatal|panic|warning|npm ERR!)\b[^ ]*:|\S+\.\w+:\d+:|--- FAIL|=== RUN|\d+ \|)`)
	// reviewFinding is how review tools and other agents open a finding.
	reviewFinding = lazy.Regexp(`(?im)^[\W\d]*(?:(?:high|medium|low|critical|major|minor|P[0-3])(?: severity\b|\W{0,2}[:\]])|(?:new )?findings\b)`)
	// rolePrompt is how a program briefs an agent that it has started.
	rolePrompt = lazy.Regexp(`(?i)^you are (?:an?|the) [^.\n]{0,80}\b(?:sub-?agent|agent|assistant|worker)\b`)
	quotation  = lazy.Regexp(`"[^"]+"|“[^”]+”|«[^»]+»|(?:^|\s)['‘][^\n]+['’](?:$|[\s.,?])`)
)

var (
	// handling is work on a text, which does not make the text the person's own.
	handling = phrases{
		"translate", "translation of", "proofread", "summarise", "summarize", "paraphrase", "rephrase", "reword", "spellcheck",
		"spell check", "the grammar", "how do you say", "how would you say",
	}
	// reporting attributes words to someone else.
	reporting = phrases{
		"says", "said", "wrote", "writes", "claims", "claimed", "suggests", "suggested", "recommends", "recommended", "insists", "argues",
		"replied", "commented", "told me", "tells me", "thinks", "reads", "according to",
	}
	// foreignText, before a colon, announces a text that was written elsewhere.
	foreignText = phrases{
		"comment", "comments", "review", "reviewer", "feedback", "message", "email", "mail", "tweet", "post", "article", "blog", "log",
		"logs", "output", "error", "errors", "warning", "warnings", "text", "snippet", "excerpt", "quote", "draft", "ticket", "paragraph",
		"sentence", "copy", "wording", "string", "banner", "readme", "transcript", "thread", "answer", "reply", "response", "suggestion",
		"advice", "example", "bot", "shows", "prints", "asked", "asks", "sent", "pasted", "pasting", "from", "found this", "got this",
		"look at this", "about this", "of this", "is this", "does this", "rewrite", "shorten", "explain", "check this", "take a look",
	}
	// showing announces one without a colon, on a line of its own.
	showing = phrases{"found this", "got this", "saw this", "sent this", "sent me this", "wrote this", "look at this", "this is from", "heres what"}
	// adopting makes what follows the person's own after all.
	adopting = phrases{
		"our rule", "our rules", "our convention", "our conventions", "our policy", "my rule", "my rules", "house rule", "house rules",
		"team rule", "team rules", "^rule", "^rules", "new rule", "remember", "keep in mind", "from now on", "going forward", "from here on",
		"i said", "we said", "i told you", "my feedback", "always", "never", "^for", "^when", "^in", "^on", "^before", "^after",
	}
	// disowning is a person's verdict on the text above it.
	disowning = phrases{
		"i disagree", "i dont agree", "i do not agree", "^disagree", "that is wrong", "thats wrong", "this is wrong", "that is not true",
		"thats not true", "this is not true", "^not true", "that is not right", "thats not right", "that is incorrect", "thats incorrect",
		"is nonsense", "thats nonsense", "is that right", "is this right", "is that true", "is this true", "is that correct",
		"is this correct", "do you agree", "who wrote", "where did you get", "where does this come from", "^no $", "^nope", "^wrong",
		"the above", "ignore that", "ignore this", "push back",
	}
	// addressing is how a person turns back to the agent after a paste.
	addressing = phrases{
		"^i", "^im", "^id", "^please", "^can you", "^could you", "^can we", "^what", "^why", "^how", "^is", "^do", "^does", "^no", "^not",
		"^but", "^also", "^so", "^fix", "^lets", "^anyway", "^from now on", "^going forward", "^remember", "^thats", "^that",
	}
)

// OwnWords returns the words of a prompt that its writer stands behind. It leaves out what Prompt does, and also text
// that is pasted, quoted, attributed to someone else, rejected, or handed over to be worked on.
func OwnWords(reported string) string {
	text := Prompt(reported)
	if strings.HasPrefix(text, ApprovedPlan) || rolePrompt.Get().MatchString(text) {
		return ""
	}
	text = strings.ToValidUTF8(text[:min(len(text), ownBytes)], "")
	text = replaceElements(strings.ReplaceAll(text, "\r\n", "\n"), func(element) string { return "" })
	if request, found := handlingRequest(text); found {
		return request
	}
	text = withoutPaste(text)
	text = withoutBlocks(withoutQuotations(withoutDisowned(text)))
	own := slices.DeleteFunc(sentencesOf(text), func(sentence string) bool {
		w := wordsOf(sentence)
		return machineLine.Get().MatchString(sentence) || reporting.in(w) && !(phrases{"i said", "we said", "you said", "reads"}).in(w) && !opensWithOrder(w)
	})
	return strings.TrimSpace(strings.Join(own, ""))
}

// opensWithOrder is true of "Never trust what the cache says", which reports nobody.
func opensWithOrder(sentence words) bool {
	return phrases{"^always", "^never", "^dont", "^do not", "^we", "^use", "^from now on", "^make sure"}.in(sentence)
}

// handlingRequest finds a request such as "Translate this to German", after which the rest of the prompt is material.
func handlingRequest(text string) (string, bool) {
	pointing := phrases{"this", "these", "that", "it", "following", "above", "below", "to", "into", "say"}
	for _, sentence := range sentencesOf(text) {
		request, _, _ := strings.Cut(sentence, ":")
		request, _, _ = strings.Cut(request, `"`)
		w := wordsOf(request)
		asks := phrases{"^please", "^can you", "^could you", "^now", "^how", "^fix", "^check", "^give"}.in(w) ||
			slices.ContainsFunc(handling, func(verb string) bool { return phrases{"^" + verb}.in(w) })
		if asks && handling.in(w) && !adopting.in(w) && (pointing.in(w) || request != sentence) {
			return strings.TrimSpace(request), true
		}
	}
	return "", false
}

// withoutPaste removes the text that a lead-in announces, or a review's findings. A paste has no visible end, so only a
// last paragraph that addresses the agent is taken to be the person's again.
func withoutPaste(text string) string {
	start := pasteStart(text)
	if start < 0 {
		return text
	}
	before, paste := text[:start], strings.TrimSpace(text[start:])
	at := strings.LastIndex(paste, "\n\n")
	if at < 0 {
		return before
	}
	// A fence or a quotation shows where the paste ends.
	if isFence(paste) || paste[0] == '>' {
		return before + "\n\n" + paste
	}
	if last := paste[at:]; addressing.in(wordsOf(last)) && !reviewFinding.Get().MatchString(text) || strings.HasSuffix(last, "?") {
		return before + last
	}
	return before
}

// pasteStart returns where a paste begins, or -1.
func pasteStart(text string) int {
	start := 0
	for _, sentence := range sentencesOf(text) {
		if reviewFinding.Get().MatchString(sentence) {
			return 0 // The finding's title stands above its severity.
		}
		if colon := strings.Index(strings.ReplaceAll(sentence+" ", "\n", " "), ": "); colon >= 0 {
			w := wordsOf(sentence[:colon])
			if w.count() <= leadInWords && (foreignText.in(w) || reporting.in(w)) && !adopting.in(w) {
				return start + colon + 1
			}
		}
		start += len(sentence)
		endsLine := strings.HasSuffix(sentence, "\n") || strings.HasPrefix(text[start:], "\n")
		if w := wordsOf(sentence); endsLine && w.count() <= leadInWords && showing.in(w) && !adopting.in(w) {
			return start
		}
	}
	return -1
}

// withoutDisowned removes what stands above a line that rejects or doubts it.
func withoutDisowned(text string) string {
	start, from := 0, 0
	for _, sentence := range sentencesOf(text) {
		opensLine := start > 0 && text[start-1] == '\n'
		pointsUp := strings.HasPrefix(sentence, "^") || slices.ContainsFunc(clausesOf(sentence), disowning.in)
		if w := wordsOf(sentence); opensLine && pointsUp || disowning[:3].in(w) {
			from = start
		}
		start += len(sentence)
	}
	return text[from:]
}

// withoutQuotations removes quoted statements. A quoted name or command stays, and so does a rule that the person adopts.
func withoutQuotations(text string) string {
	var kept strings.Builder
	from := 0
	for _, at := range quotation.Get().FindAllStringIndex(text, -1) {
		quoted, before := text[at[0]:at[1]], text[strings.LastIndexByte(text[:at[0]], '\n')+1:at[0]]
		isCommand := strings.Contains(quoted, " -") || strings.Count(before, "`")%2 == 1
		if len(strings.Fields(quoted)) >= quotedWords && !isCommand && !adopting.in(wordsOf(before)) {
			kept.WriteString(text[from:at[0]])
			from = at[1]
		}
	}
	return kept.String() + text[from:]
}

// withoutBlocks removes code fences and Markdown's block quotations.
func withoutBlocks(text string) string {
	var kept strings.Builder
	fenced := false
	for line := range strings.Lines(text) {
		bare := strings.TrimSpace(line)
		if isFence(bare) {
			fenced = !fenced
		} else if !fenced && !strings.HasPrefix(bare, ">") {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
