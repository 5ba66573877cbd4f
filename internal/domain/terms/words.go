package terms

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

const stopWords = `a about also am an and any are aren as at be been being but by can could d did didn do does doesn doing
	don done else for from had has have having he her here him his how i if in into is isn it its just ll m may me might
	must my no nor not of on or our over please re s shall she should so some such t than that the their them then there
	these they this those to too us ve very was wasn we were weren what when where which who whom whose why will with
	won would you your`

// everydayWords turn up in requests about any subject.
const everydayWords = `add after again all always back bad because before better both break bug call change check code
	come create current different down each error even every existing fail feature file find first fix function get give
	go good happen help instead issue keep know last let like line list little look make many more most move much need
	never new next now off old one only other out own problem project put read really remove return right run same say
	see seem set show something start still stop sure take tell test thing think through time try two up update use user
	want way while without work write wrong
	das de dem den der des die du ein el en es est et ist la las le les los nicht para por que un una und une
	в и как на не с что 的 了 是 在 我们 你 这个 请 把 和 要 不 有 一下 怎么 什么 如何 为什么 吗 합니다 한다 하는 있다 하지 주세요 나요`

// smallTalkWords steer a conversation without naming a subject.
const smallTalkWords = `ok okay k yes yeah yep yup y nope nah n sure thanks thank thx ty hi hello hey bye sorry hmm oh
	cool great good nice perfect fine right alright lgtm sounds looks agreed approved continue proceed resume carry keep
	going go ahead next again retry try stop wait undo cancel skip commit push ship merge now all both one first second
	option 1 2 3 let work fix changes finish same still 好的 继续 谢谢 提交 可以 はい 続けて ありがとう 네 계속 감사합니다`

var (
	stopList      = sync.OnceValue(func() []string { return slices.Sorted(strings.FieldsSeq(stopWords)) })
	everydayList  = sync.OnceValue(func() []Term { return slices.Sorted(slices.Values(Of(everydayWords))) })
	smallTalkList = sync.OnceValue(func() []Term { return slices.Sorted(slices.Values(Of(smallTalkWords))) })
)

// UsualShare guesses what share of all texts about software have term. A small collection cannot tell a common word
// from a rare one by itself.
func UsualShare(term Term) float64 {
	if term&grammatical != 0 {
		return 0.4
	}
	if _, everyday := slices.BinarySearch(everydayList(), term); everyday {
		return 0.1
	}
	return 0
}

// IsSmallTalk reports whether a text with these terms names no subject, as "ok", "continue" and "commit" do not.
func IsSmallTalk(list []Term) bool {
	return !slices.ContainsFunc(list, func(term Term) bool {
		_, found := slices.BinarySearch(smallTalkList(), term)
		return !found
	})
}

// recentStems spares the stemmer, which would be most of the cost of loading an index. An entry holds half of a word's
// hash above its term, and a term of zero marks a stop word.
var recentStems [1 << 16]atomic.Uint64

func appendWord(found []Term, word []byte) []Term {
	if len(word) == 0 || len(word) > maxWordBytes {
		return found
	}
	key := hash(word)
	slot := &recentStems[uint16(key)]
	entry := slot.Load()
	if entry>>32 != key>>32 {
		entry = key>>32<<32 | uint64(stem(string(word)))
		slot.Store(entry)
	}
	if Term(entry) == 0 {
		return found
	}
	return append(found, Term(entry))
}

func stem(word string) Term {
	if _, stop := slices.BinarySearch(stopList(), word); stop {
		return 0
	}
	stemmer := snowballstem.NewEnv(word)
	english.Stem(stemmer)
	return termOf(stemmer.Current())
}

func termOf(word string) Term { return Term(hash(word)) &^ grammatical }

// hash is 64-bit FNV-1a, folded so that its low bits depend on all of it.
func hash[T string | []byte](word T) uint64 {
	sum := uint64(14695981039346656037)
	for i := range len(word) {
		sum = (sum ^ uint64(word[i])) * 1099511628211
	}
	return sum ^ sum>>32
}
