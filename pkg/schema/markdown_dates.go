package schema

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/internal/lib/lazy"
)

var (
	yearLast    = lazy.Regexp(`^(\d\d?)([./-])(\d\d?)[./-](\d{4})\b(.*)$`)
	weekday     = lazy.Regexp(`^(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*\.? `)
	ordinal     = lazy.Regexp(`(\d)(ST|ND|RD|TH)\b`)
	unixSeconds = lazy.Regexp(`^\d{10}(\d{3})?$`)
)

// parseDate reads the usual spellings of a date, with or without a time. One without a zone is in UTC.
// It refuses to guess between day and month.
func parseDate(original string) (time.Time, error) {
	text := strings.Join(strings.Fields(strings.ToUpper(strings.ReplaceAll(original, ", ", " "))), " ")
	text = ordinal.Get().ReplaceAllString(weekday.Get().ReplaceAllString(text, ""), "$1")
	text = strings.TrimSuffix(strings.TrimSuffix(strings.Replace(text, "SEPT ", "SEP ", 1), " UTC"), " GMT")
	if unixSeconds.Get().MatchString(text) {
		seconds, _ := strconv.ParseInt(text[:10], 10, 64) // the pattern allows only digits
		return time.Unix(seconds, 0).UTC(), nil
	}
	if parts := yearLast.Get().FindStringSubmatch(text); parts != nil {
		day, _ := strconv.Atoi(parts[1]) // as above
		month, _ := strconv.Atoi(parts[3])
		switch {
		case month > 12:
			day, month = month, day
		case day <= 12 && day != month && parts[2] != ".": // where dots are used, the day comes first
			return time.Time{}, fmt.Errorf("%q could have the day or the month first; write it as YYYY-MM-DD", original)
		}
		text = fmt.Sprintf("%s-%d-%d%s", parts[4], month, day, parts[5])
	}
	for _, date := range []string{"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "Jan 2 2006", "January 2 2006", "Jan. 2 2006",
		"2 Jan 2006", "2 January 2006", "2-Jan-2006"} {
		for _, clock := range []string{"T15:04:05", "", " 15:04:05", "T15:04", " 15:04", " 3:04 PM", " 3:04:05 PM", " 3:04PM", "T150405"} {
			for _, zone := range []string{"Z07:00", "", "Z0700", " Z07:00", " Z0700", "Z07"} {
				if at, err := time.Parse(date+clock+zone, text); err == nil && at.UTC().Year() >= 1 && at.UTC().Year() <= 9999 {
					return at.UTC(), nil
				}
			}
		}
	}
	return time.Time{}, fmt.Errorf("%.40q is not a date that can be read; write it as YYYY-MM-DD", original)
}
