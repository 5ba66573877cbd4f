package relation

import (
	"strings"
	"sync"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

// role is what a word does in a sentence, when it is not a term.
type role int

const (
	content  role = iota
	filler        // carries no meaning here
	negator       // denies what follows it in its clause
	condemns      // denies its whole clause: "X is forbidden"
	retirer       // names what is replaced: "instead of X"
	boundary      // opens a new clause
	scoper        // opens a phrase that says where a statement applies
)

const (
	fillers = `a an the this that these those it its they them their we our us you your i my me is are was were be been being am
		do does did done have has had will would shall should must can could may might need needs ought to of at by with as from into
		via through per and or also just very really always all any every each both some there here please remember note make sure ensure
		up out own still already then too like such get gets got go goes going let lets s ll re ve d t m what how who whose about
		project repo repository codebase team rule convention settled decided agreed ok okay yes now actually correction amendment
		amended update updated forward onwards anymore turns instead only way thing things`
	negators = `not never no nor neither none nothing nobody cannot without avoid avoids avoiding stop stopped refrain rarely seldom hardly
		skip skips skipped omit omits omitted ignore ignores ignored exclude excludes excluded lacks lack except
		nicht nie niemals kein keine pas jamais nunca não non niet не нет`
	condemnations = `forbidden banned prohibited disallowed discouraged deprecated obsolete unsupported unnecessary unneeded retired abandoned
		unsafe dangerous broken bad harmful`
	boundaries = `so because since but however although though whereas while when whenever if unless otherwise which where until therefore thus hence`
	scopers    = `for in on under within inside during`
)

// synonyms are groups of words that lessons use for one another.
const synonyms = `use utilize prefer choose pick employ stick rely|run execute invoke launch call trigger|store keep save persist hold represent record
	live reside locate belong put place sit define|direct straight|edit modify change touch alter|delete remove drop erase purge|create generate produce|start begin boot startup
	fail break crash error|require necessary mandatory|allow permit|check verify validate confirm|fix repair resolve cure solve|return give yield
	folder directory dir|config configuration setting|database db|function method func|argument parameter param arg|dependency package library lib dep
	environment env|variable var|documentation doc|authentication auth|production prod|development dev|limit cap budget maximum max most ceiling
	minimum min least|manually hand manual|parallel concurrently concurrent|sequential serial serially|big large huge|small tiny|quick fast rapid
	show display|send emit publish|fetch retrieve|include contain|expire expiry expiration|amount value sum|money monetary|integer int
	postgres postgresql|kubernetes k8s|javascript js|typescript ts|identifier id|endpoint route|application app|hang stall freeze|before prior ahead`

// opposites are groups of words of which a statement can hold only one.
const opposites = `enable disable|true false|required optional|allow deny reject block refuse|accept reject|sync async|synchronous asynchronous
	parallel sequential|ascending descending|first last|oldest newest|older newer|earliest latest|increase decrease|raise lower|more less fewer|above below
	limit minimum|uppercase lowercase|public private|add delete|inclusive exclusive|sensitive insensitive|fast slow|faster slower|pass fail|succeed fail
	mutable immutable|eager lazy|absolute relative|singular plural|tab space|single double|manually automatically|rebase squash|big small|left right
	top bottom|open closed|utc local|encrypted plaintext|ms second minute hour day week month year|daily weekly monthly hourly|cent dollar
	monday tuesday wednesday thursday friday saturday sunday`

// settings are groups of words that name different places, so that a lesson about one says nothing of another.
const settings = `production staging development preview|linux macos windows|ios android|frontend backend|client server|unit integration e2e
	read write|upload download|request response|import export|inbound outbound|login logout|input output|encode decode|mobile desktop|ci locally`

type lexicon struct {
	roles     map[string]role
	canonical map[string]string // by stem
	opposites [][]string
	settings  [][]string

	lapsed        phrase
	announcements map[tone][]phrase
	rewrites      []phrase
}

var (
	lexiconOnce sync.Once
	words       lexicon
)

func vocabulary() *lexicon {
	lexiconOnce.Do(func() {
		words = lexicon{roles: map[string]role{retiredMark: retirer}, canonical: map[string]string{}}
		for r, list := range map[role]string{filler: fillers, negator: negators, condemns: condemnations, boundary: boundaries, scoper: scopers} {
			for word := range strings.FieldsSeq(list) {
				words.roles[word] = r
			}
		}
		for _, group := range groups(synonyms, stem) {
			for _, word := range group {
				words.canonical[word] = group[0]
			}
		}
		words.lapsed, words.announcements, words.rewrites = lapsed(), announcements(), rewrites()
		words.opposites, words.settings = groups(opposites, words.key), groups(settings, words.key)
	})
	return &words
}

func groups(list string, normalize func(string) string) (all [][]string) {
	for line := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == '|' || r == '\n' }) {
		group := strings.Fields(line)
		for i, word := range group {
			group[i] = normalize(word)
		}
		all = append(all, group)
	}
	return all
}

// key returns the form that a lower-case word shares with its inflections and synonyms.
func (l *lexicon) key(word string) string {
	stemmed := stem(word)
	if canonical, ok := l.canonical[stemmed]; ok {
		return canonical
	}
	return stemmed
}

func stem(word string) string {
	switch word {
	case "kept":
		return "keep"
	case "written", "wrote":
		return "write"
	case "ran":
		return "run"
	case "built":
		return "build"
	case "called":
		return "name"
	case "sent":
		return "send"
	case "locally": // a place, unlike "local time"
		return word
	}
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}
