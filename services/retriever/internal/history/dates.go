package history

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/internal/lib/lazy"
)

const day = 24 * time.Hour

// People speak of a thing for days after it happened, and seldom before. A date's pull fades by 1/e over these.
const (
	fadeBefore = day
	fadeAfter  = 5 * day
)

const (
	monthPattern   = `(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)`
	ordinalPattern = `(\d{1,2})(?:st|nd|rd|th)?`
	countPattern   = `(\d{1,3}|an?|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|couple(?: of)?|few)`
	unitPattern    = `(hour|day|week|month|year)s?`
)

var (
	isoDate     = lazy.Regexp(`\b(\d{4})[-/](\d{1,2})[-/](\d{1,2})`)
	namedDate   = lazy.Regexp(`\b(?:(in|during|since|from|of|on|last|this|early|late|mid|to|and|before|after) )?(?:` + ordinalPattern + ` (?:of )?)?` + monthPattern + `\b[.,]? ?(?:` + ordinalPattern + `\b)?,? ?(\d{4})?`)
	countAgo    = lazy.Regexp(`\b` + countPattern + ` ` + unitPattern + ` ago\b`)
	countLast   = lazy.Regexp(`\b(?:last|past) ` + countPattern + ` ` + unitPattern + `\b`)
	lastUnit    = lazy.Regexp(`\b(last|past|this) (week|month|year)\b`)
	lastWeekday = lazy.Regexp(`\b(?:last|past|on|this|the) (sunday|monday|tuesday|wednesday|thursday|friday|saturday|weekend)\b`)
	nearDay     = lazy.Regexp(`\b(today|this morning|this afternoon|yesterday|last night)\b`)
	plainYear   = lazy.Regexp(`\b(?:in|during|of|summer|winter|spring|fall|autumn) (20\d\d)\b`)
)

// period is a stretch of time that a query names.
type period struct{ from, to time.Time }

// closeness is 1 within the period, and fades outside it.
func (p period) closeness(t time.Time) float32 {
	scale := min(1, float64(max(p.to.Sub(p.from), time.Hour))/float64(day)) // A few hours fade sooner.
	away := max(0, float64(p.from.Sub(t))/float64(fadeBefore), float64(t.Sub(p.to))/float64(fadeAfter))
	return float32(math.Exp(-away / scale))
}

// periodIn finds the time that an English query speaks of, in now's time zone.
func periodIn(query string, now time.Time) (period, bool) {
	query = strings.ToLower(query)
	today := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location())
	if p, found := calendarPeriod(query, today); found {
		return p, true
	}
	if m := countAgo.Get().FindStringSubmatch(query); m != nil {
		middle, slack := goBack(now, count(m[1]), m[2]), unit(m[2])/2
		return period{middle.Add(-slack), middle.Add(slack)}, true
	}
	if m := countLast.Get().FindStringSubmatch(query); m != nil {
		return period{goBack(now, count(m[1]), m[2]), now}, true
	}
	if m := lastUnit.Get().FindStringSubmatch(query); m != nil {
		start := startOf(m[2], today)
		switch {
		case m[1] == "this":
			return period{start, now}, true
		case m[1] == "past" || strings.Contains(query, "the "+m[0]):
			return period{goBack(now, 1, m[2]), now}, true
		}
		return period{goBack(start, 1, m[2]), start}, true
	}
	if m := lastWeekday.Get().FindStringSubmatch(query); m != nil {
		start, length := today.AddDate(0, 0, -1), day
		if m[1] == "weekend" {
			m[1], length = "saturday", 2*day
		}
		for !strings.EqualFold(start.Weekday().String(), m[1]) {
			start = start.AddDate(0, 0, -1)
		}
		return period{start, start.Add(length)}, true
	}
	if m := nearDay.Get().FindString(query); m == "yesterday" || m == "last night" {
		return period{today.AddDate(0, 0, -1), today}, true
	} else if m != "" {
		return period{today, today.Add(day)}, true
	}
	return period{}, false
}

// calendarPeriod spans the dates that query names. One without a year is the latest that is not in the future.
func calendarPeriod(query string, today time.Time) (span period, found bool) {
	include := func(from, to time.Time) {
		if !found || from.Before(span.from) {
			span.from = from
		}
		if !found || to.After(span.to) {
			span.to = to
		}
		found = true
	}
	date := func(year, month, dayOfMonth int) time.Time {
		return time.Date(year, time.Month(month), dayOfMonth, 0, 0, 0, 0, today.Location())
	}
	for _, m := range isoDate.Get().FindAllStringSubmatch(query, 2) {
		start := date(count(m[1]), count(m[2]), count(m[3]))
		include(start, start.Add(day))
	}
	named := namedDate.Get().FindAllStringSubmatch(query, 3)
	year := 0
	for _, m := range slices.Backward(named) { // In "March and April 2024" the year serves both.
		dayOfMonth := count(cmp.Or(m[2], m[4]))
		verb := m[3] == "may" && (m[1] == "" || m[1] == "this" || m[1] == "and")
		if year = cmp.Or(count(m[5]), year); (m[1] == "" || verb) && dayOfMonth == 0 && m[5] == "" {
			continue // "May" or "march" as a plain word.
		}
		month := strings.Index("janfebmaraprmayjunjulaugsepoctnovdec", m[3][:3])/3 + 1
		start := date(cmp.Or(year, today.Year()), month, max(dayOfMonth, 1))
		if year == 0 && start.After(today) {
			start = start.AddDate(-1, 0, 0)
		}
		if dayOfMonth == 0 {
			include(start, start.AddDate(0, 1, 0))
		} else {
			include(start, start.Add(day))
		}
	}
	if m := plainYear.Get().FindStringSubmatch(query); m != nil && !found {
		include(date(count(m[1]), 1, 1), date(count(m[1])+1, 1, 1))
	}
	return span, found
}

func startOf(unitName string, today time.Time) time.Time {
	switch unitName {
	case "week":
		return today.AddDate(0, 0, -(int(today.Weekday())+6)%7)
	case "month":
		return today.AddDate(0, 0, 1-today.Day())
	}
	return today.AddDate(0, 0, 1-today.YearDay())
}

func goBack(t time.Time, n int, unitName string) time.Time {
	switch unitName {
	case "year":
		return t.AddDate(-n, 0, 0)
	case "month":
		return t.AddDate(0, -n, 0)
	}
	return t.Add(-time.Duration(n) * unit(unitName))
}

func unit(name string) time.Duration {
	switch name {
	case "hour":
		return time.Hour
	case "day":
		return day
	case "week":
		return 7 * day
	case "month":
		return 30 * day
	}
	return 365 * day
}

// count reads a number in digits or words. It is 0 for the empty string.
func count(word string) int {
	switch word {
	case "a", "an":
		return 1
	case "couple", "couple of":
		return 2
	case "few":
		return 3
	}
	if n, err := strconv.Atoi(word); err == nil {
		return n
	}
	return slices.Index(strings.Fields("one two three four five six seven eight nine ten eleven twelve"), word) + 1
}
