package committer

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"

	"github.com/cairn/cairn/internal/domain/entity"
	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	maxTitleLength  = 80
	maxDerivedFiles = 8
)

var (
	sentenceEnd  = lazy.Regexp(`[.!?]\s+[\p{Lu}\x60]|[。！？]`)
	tellsMistake = lazy.Regexp(`(?i)\b(?:mistake|root cause|caused by|the bug was|forgot|broke|should not have|wrongly)\b`)
	tellsGotcha  = lazy.Regexp(`(?i)\b(?:gotcha|beware|careful|watch out|silently|surprising(?:ly)?|unexpected(?:ly)?|fails?|breaks?|crash(?:es)?|hangs?|flaky|deadlocks?)\b`)
	tellsVersion = lazy.Regexp(`(?i)\b(?:pin(?:ned)?|peer dependency|depends on|incompatible|upgrad(?:e|ing)|downgrad(?:e|ing)|requires \S+ v?\d|or (?:later|newer))\b`)
	tellsRule    = lazy.Regexp(`(?i)\b(?:always|never|must|do not|don't|prefer|convention|we (?:use|keep|name))\b`)
	tellsPlace   = lazy.Regexp(`(?i)\b(?:lives? in|(?:is|are) (?:defined|located|configured) in|(?:is|was) (?:now )?(?:called|renamed))\b`)
	tellsSuccess = lazy.Regexp(`(?i)\b(?:worked well|sped up|succeeded|(?:cut|reduced|improved)\b.*\d)`)
)

// deriveLabels gives a lesson that came as bare text its title, type and files.
func deriveLabels(m *schema.Memory) {
	m.Title, m.Type = cmp.Or(m.Title, titleOf(m.Content)), cmp.Or(m.Type, typeOf(m.Content))
	for _, name := range entity.Extract(m.Content) {
		if entity.IsFile(name) && filepath.IsLocal(name) && strings.Contains(name, "/") && path.Ext(name) != "" && len(m.AffectedFiles) < maxDerivedFiles {
			m.AffectedFiles = append(m.AffectedFiles, name)
		}
	}
}

// titleOf is the first sentence, cut at a word.
func titleOf(content string) string {
	var line string
	for line = range strings.Lines(content) {
		if line = strings.Trim(line, "#>*- \t\n"); line != "" && !strings.HasPrefix(line, "```") {
			break
		}
	}
	if end := sentenceEnd.Get().FindStringIndex(line); end != nil {
		line = line[:end[0]]
	}
	title := []rune(cmp.Or(strings.TrimRight(strings.Join(strings.Fields(line), " "), ".:"), strings.Join(strings.Fields(content), " ")))
	if len(title) <= maxTitleLength {
		return string(title)
	}
	cut := string(title[:maxTitleLength-1])
	if space := strings.LastIndexByte(cut, ' '); space > len(cut)/2 {
		cut = strings.TrimRight(cut[:space], " ,;:")
	}
	return cut + "…"
}

func typeOf(content string) schema.Type {
	switch {
	case tellsMistake.Get().MatchString(content):
		return schema.TypeMistake
	case tellsVersion.Get().MatchString(content):
		return schema.TypeDependency
	case tellsGotcha.Get().MatchString(content):
		return schema.TypeGotcha
	case tellsRule.Get().MatchString(content):
		return schema.TypeConvention
	case tellsPlace.Get().MatchString(content):
		return schema.TypeCue
	case tellsSuccess.Get().MatchString(content):
		return schema.TypeSuccess
	}
	return schema.TypePattern
}
