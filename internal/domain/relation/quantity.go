package relation

import (
	"slices"
	"strconv"
	"strings"
)

// readQuantity reads a number and its unit from the front of tokens. It returns a key that is equal for "60s",
// "60 seconds" and "one minute", and how many tokens it took: none if there is no number.
func readQuantity(tokens []string) (key string, taken int) {
	token := strings.ToLower(tokens[0])
	digits := strings.TrimPrefix(token, "v")
	unit := strings.TrimLeft(digits, "-0123456789.,")
	digits = strings.ReplaceAll(digits[:len(digits)-len(unit)], ",", "")
	spelled, isSpelled := spelledNumber(token)
	if isSpelled {
		digits, unit = strconv.Itoa(spelled), ""
	}
	if !strings.ContainsAny(digits, "0123456789") {
		return "", 0
	}
	taken = 1
	if unit == "" && len(tokens) > 1 {
		if _, dimension := scale(strings.ToLower(tokens[1])); dimension != "" {
			unit, taken = strings.ToLower(tokens[1]), 2
		}
	}
	factor, dimension := scale(unit)
	if unit != "" && dimension == "" || (token == "one" || token == "a") && dimension == "" {
		return "", 0
	}
	amount, err := strconv.ParseFloat(digits, 64)
	if err != nil || dimension == "" {
		return digits, taken // as written, since versions 1.2 and 1.20 differ
	}
	return strconv.FormatFloat(amount*factor, 'g', 12, 64) + dimension, taken
}

func spelledNumber(word string) (int, bool) {
	if n := slices.Index([]string{"zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"}, word); n >= 0 {
		return n, true
	}
	if n := slices.Index([]string{"twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety", "hundred"}, word); n >= 0 {
		return 20 + 10*n, true
	}
	switch word {
	case "a":
		return 1, true
	case "twice":
		return 2, true
	case "fifteen":
		return 15, true
	}
	return 0, false
}

// scale returns a unit's size in its dimension's base unit, and that base unit: none if the word is no unit.
func scale(unit string) (factor float64, base string) {
	if len(unit) > 2 {
		unit = strings.TrimSuffix(unit, "s")
	}
	switch unit {
	case "ms", "millisecond":
		return 0.001, "s"
	case "s", "sec", "second":
		return 1, "s"
	case "m", "min", "minute":
		return 60, "s"
	case "h", "hr", "hour":
		return 3600, "s"
	case "d", "day":
		return 24 * 3600, "s"
	case "week":
		return 7 * 24 * 3600, "s"
	case "month":
		return 1, "month"
	case "year":
		return 12, "month"
	case "b", "byte":
		return 1, "B"
	case "kb", "kib", "kilobyte":
		return 1 << 10, "B"
	case "mb", "mib", "megabyte":
		return 1 << 20, "B"
	case "gb", "gib", "gigabyte":
		return 1 << 30, "B"
	case "%", "percent":
		return 1, "%"
	}
	return 0, ""
}
