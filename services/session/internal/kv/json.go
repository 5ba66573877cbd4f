package kv

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// normalize drops the white space of valid JSON and the escapes that it does not need, so that a value's size
// does not depend on its encoder. Numbers and member order stay as written. It also returns the depth.
func normalize(value []byte) (plain []byte, depth int) {
	plain = make([]byte, 0, len(value))
	inString, level := false, 0
	for i := 0; i < len(value); i++ {
		c := value[i]
		switch {
		case c == '"':
			inString = !inString
		case c == '\\':
			if r, width := needlessEscape(value[i:]); width > 0 {
				plain, i = utf8.AppendRune(plain, r), i+width-1
				continue
			}
			plain, i, c = append(plain, c), i+1, value[i+1]
		case inString:
		case c == '{' || c == '[':
			level++
			depth = max(depth, level)
		case c == '}' || c == ']':
			level--
		case c <= ' ':
			continue
		}
		plain = append(plain, c)
	}
	return plain, depth
}

// needlessEscape decodes the \u escape, or pair of them, that text starts with, if its character may stand as it is.
func needlessEscape(text []byte) (r rune, width int) {
	const escapeWidth = len(`\u0000`)
	unit := func(text []byte) rune {
		if len(text) < escapeWidth || text[0] != '\\' || text[1] != 'u' {
			return 0
		}
		code, _ := strconv.ParseUint(string(text[2:escapeWidth]), 16, 16) // the JSON is valid
		return rune(code)
	}
	switch r = unit(text); {
	case r < ' ' || r == '"' || r == '\\':
		return 0, 0
	case !utf16.IsSurrogate(r):
		return r, escapeWidth
	}
	if r = utf16.DecodeRune(r, unit(text[escapeWidth:])); r == utf8.RuneError {
		return 0, 0
	}
	return r, 2 * escapeWidth
}

// checkValue returns a key or content in its stored form, if it is within the limits.
func checkValue(field string, value []byte, maxBytes int, limitName string) ([]byte, error) {
	if len(value) == 0 {
		return nil, fmt.Errorf("%s is required", field)
	}
	if !utf8.Valid(value) {
		return nil, fmt.Errorf("%s is not valid UTF-8", field)
	}
	plain, depth := normalize(value)
	if len(plain) > maxBytes {
		return nil, fmt.Errorf("%s is %d bytes of JSON, over the limit of %s", field, len(plain), limitName)
	}
	if depth > maxDepth {
		return nil, fmt.Errorf("%s is nested %d deep, over the limit of %d", field, depth, maxDepth)
	}
	return plain, nil
}

// identify checks a key, and returns its stored form and an ID that ignores member order. IDs are stored,
// so this must give the same answer in every release.
func identify(given []byte) (key []byte, id string, err error) {
	if key, err = checkValue("key", given, maxKeyBytes, "4 KiB"); err != nil {
		return nil, "", err
	}
	if key[0] != '"' && key[0] != '{' || string(key) == `""` {
		return nil, "", errors.New("key must be a JSON object or a string that is not empty")
	}
	decoder := json.NewDecoder(bytes.NewReader(key))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, "", fmt.Errorf("key is not JSON: %w", err)
	}
	sorted, _ := json.Marshal(value) // it was just decoded
	sorted, _ = normalize(sorted)
	// Decoding turns half of a surrogate pair into U+FFFD, which would make distinct keys equal.
	if replacement := []byte("\ufffd"); bytes.Count(sorted, replacement) > bytes.Count(key, replacement) {
		return nil, "", errors.New("key holds half of a UTF-16 surrogate pair")
	}
	sum := sha256.Sum256(sorted)
	return key, hex.EncodeToString(sum[:16]), nil
}

// searchText returns the start of an entry's names and values as plain words.
func searchText(key, content []byte, tags []string) string {
	var text strings.Builder
	add := func(value []byte, limit int) {
		for i := 0; i < len(value) && text.Len() < limit; i++ {
			c := value[i]
			if c == '\\' && i+1 < len(value) {
				if i++; value[i] == 'u' {
					i += len("0000")
				}
			}
			if strings.IndexByte(`\"{}[],`, c) >= 0 {
				c = ' '
			}
			if c != ' ' || text.Len() > 0 && !strings.HasSuffix(text.String(), " ") {
				text.WriteByte(c)
			}
		}
	}
	add(key, maxTextBytes/4)
	add([]byte(" "+strings.Join(tags, " ")), maxTextBytes/2)
	add([]byte(" "), maxTextBytes)
	add(content, maxTextBytes)
	return strings.TrimSpace(strings.ToValidUTF8(text.String(), "")) // a limit may fall inside a character
}
