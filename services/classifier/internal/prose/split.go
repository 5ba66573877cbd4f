// Package prose reads the Markdown that people and agents write: it splits it into sentences that know their place,
// and sentences into words.
package prose

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cairn/cairn/internal/lib/lazy"
)

// Kind says what sort of block a sentence stands in.
type Kind string

// The kinds of block.
const (
	Paragraph Kind = "paragraph"
	Item      Kind = "item"    // of a list
	Heading   Kind = "heading" // also a line that is all bold
	Code      Kind = "code"    // a whole fenced block
	Row       Kind = "row"     // of a table
	Quote     Kind = "quote"
)

// Sentence is one sentence, heading, table row or code block.
type Sentence struct {
	Text    string // without list, quote or heading markers
	Start   int    // byte offset in the source
	End     int
	Kind    Kind
	Line    int    // shared by the sentences of one paragraph line or list item
	Block   int    // shared by lines that no blank line parts
	Opens   bool   // the first of its line
	Indent  int    // of its line, in bytes
	Heading string // the nearest heading or bold label above
	LeadIn  string // the line that introduces its list
}

var (
	itemMarker = lazy.Regexp(`^(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?`)
	boldLabel  = lazy.Regexp(`^\*\*([^*]{2,60}?)(?::\*\*|\*\*\s*[:(])`)
)

// Split returns the sentences of a Markdown text, in order.
func Split(source string) []Sentence {
	s := splitter{source: source}
	for start := 0; start < len(source); {
		start = s.readLine(start)
	}
	return s.sentences
}

type splitter struct {
	source          string
	sentences       []Sentence
	line, block     int
	heading, leadIn string
}

// readLine consumes the line or code block at start, and returns where the next one begins.
func (s *splitter) readLine(start int) int {
	end := lineEnd(s.source, start)
	raw := s.source[start:end]
	indent := len(raw) - len(strings.TrimLeftFunc(raw, unicode.IsSpace))
	text := strings.TrimSpace(raw)
	start += indent
	s.line++
	switch {
	case strings.Trim(text, "-=*_|:─━ ") == "":
		s.block++
	case strings.HasPrefix(text, "```") || strings.HasPrefix(text, "~~~"):
		end = fenceEnd(s.source, start)
		s.add(Code, start, end, indent, true)
	case isHeading(text):
		s.add(Heading, start+len(text)-len(strings.TrimLeft(text, "# ")), start+len(text), indent, true)
		s.heading, s.leadIn = strings.Trim(text, "#*: "), ""
	case text[0] == '|':
		s.add(Row, start, start+len(text), indent, true)
	case text[0] == '>':
		s.addSentences(Quote, start+len(text)-len(strings.TrimLeft(text, "> ")), start+len(text), indent)
	default:
		if marker := itemMarker.Get().FindString(text); marker != "" {
			s.addSentences(Item, start+len(marker), start+len(text), indent)
			break
		}
		end = s.readParagraph(start, end, indent)
	}
	return end + 1
}

// readParagraph also takes in the lines that continue a hard-wrapped sentence.
func (s *splitter) readParagraph(start, end, indent int) int {
	for end < len(s.source) && continues(s.source[start:end], s.source[end+1:lineEnd(s.source, end+1)]) {
		end = lineEnd(s.source, end+1)
	}
	text := strings.TrimSpace(s.source[start:end])
	if label := boldLabel.Get().FindStringSubmatch(text); label != nil {
		s.heading = label[1]
	}
	s.leadIn = ""
	s.addSentences(Paragraph, start, start+len(text), indent)
	if strings.HasSuffix(strings.TrimRight(text, "*"), ":") && len(s.sentences) > 0 {
		s.leadIn = s.sentences[len(s.sentences)-1].Text
	}
	return end
}

func (s *splitter) addSentences(kind Kind, start, end, indent int) {
	for opens := true; start < end; opens = false {
		stop := start + sentenceLength(s.source[start:end])
		s.add(kind, start, stop, indent, opens)
		start = end - len(strings.TrimLeftFunc(s.source[stop:end], unicode.IsSpace))
	}
}

func (s *splitter) add(kind Kind, start, end, indent int, opens bool) {
	s.sentences = append(s.sentences, Sentence{
		Text: s.source[start:end], Start: start, End: end, Kind: kind, Line: s.line, Block: s.block,
		Opens: opens, Indent: indent, Heading: s.heading, LeadIn: s.leadIn,
	})
}

func lineEnd(source string, start int) int {
	if n := strings.IndexByte(source[start:], '\n'); n >= 0 {
		return start + n
	}
	return len(source)
}

// fenceEnd returns the end of the line that closes the fence opened at start. An unclosed fence runs to the end.
func fenceEnd(source string, start int) int {
	fence := source[start : start+3]
	n := strings.Index(source[start+3:], fence)
	if n < 0 {
		return len(source)
	}
	return lineEnd(source, start+3+n)
}

func isHeading(line string) bool {
	if rest := strings.TrimLeft(line, "#"); rest != line {
		return strings.HasPrefix(rest, " ")
	}
	inner, opened := strings.CutPrefix(strings.TrimSuffix(line, ":"), "**")
	inner, closed := strings.CutSuffix(inner, "**")
	return opened && closed && len(inner) <= 60 && !strings.Contains(inner, "**") && !strings.HasSuffix(inner, ".")
}

func continues(line, next string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimSpace(line))
	first, _ := utf8.DecodeRuneInString(strings.TrimSpace(next))
	return len(line) >= 50 && (unicode.IsLetter(last) || last == ',') && unicode.IsLower(first)
}

// sentenceLength returns the length of text's first sentence. Stops in code, brackets and abbreviations do not count.
func sentenceLength(text string) int {
	const longestAside = 300
	inCode, asideEnd := false, 0
	for i, r := range text {
		switch {
		case r == '`':
			inCode = !inCode && strings.IndexByte(text[i+1:], '`') >= 0
		case inCode || i < asideEnd:
		case r == '(' && i > 0:
			asideEnd = i + strings.IndexByte(text[i:min(i+longestAside, len(text))], ')')
		case r == '。' || r == '！' || r == '？':
			return i + utf8.RuneLen(r)
		case r == '.' || r == '!' || r == '?':
			rest := strings.TrimLeft(text[i+1:min(i+9, len(text))], `*_"')”’`)
			stop := min(i+9, len(text)) - len(rest)
			if rest != "" && (rest[0] == ' ' || rest[0] == '\n') && !abbreviated(text[:i]) {
				return stop
			}
		}
	}
	return len(text)
}

func abbreviated(before string) bool {
	word := before[strings.LastIndexAny(before, " (*")+1:]
	switch strings.ToLower(word) {
	case "e.g", "i.e", "vs", "cf", "approx", "incl", "eg", "ie":
		return true
	}
	isListNumber := len(before) <= 4 && strings.Trim(word, "0123456789") == ""
	return isListNumber || strings.HasSuffix(word, "..")
}
