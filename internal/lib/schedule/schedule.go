// Package schedule reads cron expressions as crontab does.
package schedule

import (
	"errors"
	"strconv"
	"strings"

	"github.com/robfig/cron/v3"
)

// Parse reads five fields or a descriptor such as @daily, with an optional TZ= before them. Sunday is 0 or 7.
func Parse(expression string) (cron.Schedule, error) {
	fields := strings.Fields(expression)
	first := 0
	if len(fields) > 0 && strings.HasPrefix(strings.TrimPrefix(fields[0], "CRON_"), "TZ=") {
		first = 1
	}
	if first == len(fields) { // the library panics on a lone time zone
		return nil, errors.New(`it needs five fields, as in "0 3 * * *"`)
	}
	if len(fields)-first == 5 {
		fields[len(fields)-1] = sundayAsZero(fields[len(fields)-1])
	}
	return cron.ParseStandard(strings.Join(fields, " "))
}

// sundayAsZero rewrites the days of the week that are, or run up to, 7, which the library does not take.
func sundayAsZero(field string) string {
	var days []string
	for item := range strings.SplitSeq(field, ",") {
		span, stepText, stepped := strings.Cut(item, "/")
		if !stepped {
			stepText = "1"
		}
		step, stepErr := strconv.Atoi(stepText)
		from, fromErr := strconv.Atoi(strings.TrimSuffix(span, "-7"))
		if !strings.HasSuffix(span, "7") || stepErr != nil || fromErr != nil || step < 1 || from < 0 || from > 7 {
			days = append(days, item)
			continue
		}
		for day := from; day <= 7; day += min(step, 8) {
			days = append(days, strconv.Itoa(day%7))
		}
	}
	return strings.Join(days, ",")
}
