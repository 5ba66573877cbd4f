// Package period reads a length of time as people type it.
package period

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Parse reads whole days ("90d"), whole weeks ("2w"), or a duration as Go writes it ("12h", "1h30m").
func Parse(text string) (time.Duration, error) {
	typed := strings.ToLower(strings.TrimSpace(text))
	for suffix, unit := range map[string]time.Duration{"d": day, "w": 7 * day} {
		digits, found := strings.CutSuffix(typed, suffix)
		n, err := strconv.ParseUint(digits, 10, 63)
		if found && err == nil && n <= uint64(math.MaxInt64/unit) {
			return time.Duration(n) * unit, nil
		}
	}
	duration, err := time.ParseDuration(typed)
	if err != nil || duration < 0 {
		return 0, fmt.Errorf("%.40q is not a length of time such as 12h, 90d or 2w", text)
	}
	return duration, nil
}
