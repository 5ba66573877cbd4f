package relation

import "slices"

// longestSwap is how many terms in a row may be exchanged for others and still count as one changed choice.
const longestSwap = 2

// swaps finds the places where two otherwise parallel wordings hold different terms, as in "sessions live in Redis"
// and "sessions live in Postgres". It returns the first term of each side.
func swaps(a, b reading) (found [][2]term) {
	gapsB := gaps(b, a)
	for _, x := range gaps(a, b) {
		for _, y := range gapsB {
			if x.before == y.before && x.after == y.after && x.before+x.after != "" {
				found = append(found, [2]term{x.first, y.first})
			}
		}
	}
	return found
}

// gap is a short run of terms that the other lesson lacks, with the shared terms on either side of it.
type gap struct {
	before, after string
	first         term
}

func gaps(r, other reading) (found []gap) {
	keyAt := func(i int) string {
		if i < 0 || i >= len(r.terms) {
			return ""
		}
		return r.terms[i].key
	}
	for start := 0; start < len(r.terms); start++ {
		end := start
		for end < len(r.terms) && !other.has(r.terms[end]) {
			end++
		}
		if end > start && end-start <= longestSwap && r.terms[start].stance != retired {
			found = append(found, gap{before: keyAt(start - 1), after: keyAt(end), first: r.terms[start]})
		}
		start = end
	}
	return found
}

// reverses reports whether the lessons hold the same things in opposite roles: "A before B" against "B before A" or
// "A after B", and "A overrides B" against "B overrides A".
func reverses(a, b reading) bool {
	earlierA, laterA := a.sequence()
	earlierB, laterB := b.sequence()
	agreeing := common(earlierA, earlierB) + common(laterA, laterB)
	if crossing := common(earlierA, laterB) + common(laterA, earlierB); crossing+agreeing > 0 {
		return crossing > agreeing
	}
	return exchanges(a.terms, b.terms)
}

// sequence returns what comes first and what comes later in the first clause that says "before" or "after".
func (r reading) sequence() (earlier, later []string) {
	at := slices.IndexFunc(r.terms, func(t term) bool { return t.key == "befor" || t.key == "after" })
	if at < 0 {
		return nil, nil
	}
	pivot := r.terms[at]
	var main, dependent []string
	leads := at == 0 || r.terms[at-1].clause != pivot.clause // "Before B, A"
	for i, t := range r.terms {
		switch {
		case t.clause == pivot.clause && i > at:
			dependent = append(dependent, t.key)
		case t.clause == pivot.clause && i < at, leads && t.clause == pivot.clause+1:
			main = append(main, t.key)
		}
	}
	if pivot.key == "after" {
		return dependent, main
	}
	return main, dependent
}

func common(a, b []string) (count int) {
	for _, key := range a {
		if slices.Contains(b, key) {
			count++
		}
	}
	return count
}

// exchanges reports whether b is a with two phrases exchanged around unchanged words, other than items of a list.
func exchanges(a, b []term) bool {
	const longestPhrase = 4
	if len(a) != len(b) {
		return false
	}
	sameKey := func(x, y term) bool { return x.key == y.key }
	for len(a) > 0 && sameKey(a[0], b[0]) {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && sameKey(a[len(a)-1], b[len(b)-1]) {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	n := len(a)
	if n == 0 || a[0].clause != a[n-1].clause || a[0].link != b[0].link {
		return false
	}
	for first := 1; first <= longestPhrase; first++ {
		for second := 1; second <= longestPhrase && first+second <= n; second++ {
			if !slices.EqualFunc(slices.Concat(a[n-second:], a[first:n-second], a[:first]), b, sameKey) {
				continue
			}
			link := a[n-second].link
			if link == b[n-first].link && link != "and" && link != "or" && (link != "" || first+second < n) {
				return true
			}
		}
	}
	return false
}
