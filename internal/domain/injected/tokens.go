package injected

import "unicode/utf8"

// Tokens estimates what text costs a language model, so that every budget is counted alike.
// It counts a token for four ASCII characters, or for any other one.
func Tokens(text string) int {
	quarters := 0
	for _, r := range text {
		if quarters++; r >= utf8.RuneSelf {
			quarters += 3
		}
	}
	return (quarters + 3) / 4
}
