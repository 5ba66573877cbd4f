// Package plural makes a noun agree with its number in a message.
package plural

import (
	"fmt"
	"strings"
)

// Count gives "1 turn" or "2 turns". It knows only the regular nouns that Cairn counts, and "memory".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if stem, found := strings.CutSuffix(noun, "ry"); found {
		return fmt.Sprintf("%d %sries", n, stem)
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
