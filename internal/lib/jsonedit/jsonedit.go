// Package jsonedit rewrites the strings of a JSON document and leaves every other byte as it was, so member order,
// spacing and large numbers survive.
package jsonedit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Kind says what an Item is.
type Kind int

// The kinds of Item.
const (
	String Kind = iota
	Key
	Number
)

// Item is one string, object key or number.
type Item struct {
	Kind Kind
	// Member is the key that this value directly follows, if any.
	Member string
	// List is the key of the array that directly holds this value, if any.
	List string
	// Text is decoded. Invalid UTF-8 and lone surrogates have become U+FFFD.
	Text string
}

// Rewrite calls edit for each item in order, and puts a result that differs in the item's place, as a string. It also
// repairs strings that are not valid Unicode. Different keys that would become equal get a numeric suffix. When
// nothing changes, document itself is returned.
func Rewrite(document []byte, edit func(Item) string) (result []byte, changed bool, err error) {
	if !json.Valid(document) {
		return nil, false, fmt.Errorf("invalid JSON: %w", json.Unmarshal(document, new(json.RawMessage)))
	}
	var (
		out    bytes.Buffer
		copied int
		member string
		lists  = []string{""} // the keys of the open arrays, and "" for each open object
		keys   renamedKeys
	)
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	for start, end := 0, 0; start < len(document); start = end {
		end = start + 1
		item, damaged := Item{Member: member, List: lists[len(lists)-1]}, false
		switch c := document[start]; {
		case c == '"':
			end = stringEnd(document, start)
			item.Text, damaged = decode(document[start:end])
			if rest := bytes.TrimLeft(document[end:], " \t\r\n"); len(rest) > 0 && rest[0] == ':' {
				item.Kind, member = Key, item.Text
			}
		case c == '-' || '0' <= c && c <= '9':
			end = len(document) - len(bytes.TrimLeft(document[start:], "+-.0123456789eE"))
			item.Kind, item.Text = Number, string(document[start:end])
		default:
			switch c {
			case '[':
				lists, member = append(lists, member), ""
			case '{':
				lists, member = append(lists, ""), ""
			case ']', '}':
				lists = lists[:len(lists)-1]
			case ',':
				member = ""
			}
			continue
		}
		text := edit(item)
		if text == item.Text && !damaged {
			continue
		}
		if item.Kind == Key {
			text = keys.distinct(item.Text, text)
		}
		out.Write(document[copied:start])
		_ = encoder.Encode(text)    // a string always encodes
		out.Truncate(out.Len() - 1) // the encoder's newline
		copied = end
	}
	if copied == 0 {
		return document, false, nil
	}
	out.Write(document[copied:])
	return out.Bytes(), true, nil
}

// stringEnd returns the offset just past the string that opens at start in a valid document.
func stringEnd(document []byte, start int) int {
	for end := start + 1; ; end++ {
		end += bytes.IndexByte(document[end:], '"')
		if backslashes := end - len(bytes.TrimRight(document[:end], `\`)); backslashes%2 == 0 {
			return end + 1
		}
	}
}

// decode returns a quoted string's text, and whether decoding had to replace something that is not Unicode.
func decode(quoted []byte) (text string, damaged bool) {
	if bytes.IndexByte(quoted, '\\') < 0 && utf8.Valid(quoted) {
		return string(quoted[1 : len(quoted)-1]), false
	}
	_ = json.Unmarshal(quoted, &text) // the document is valid
	replacements := strings.Count(text, "\uFFFD")
	if replacements == 0 {
		return text, false
	}
	written := bytes.Count(quoted, []byte("\uFFFD"))
	for i := 0; i < len(quoted); i++ {
		if quoted[i] == '\\' {
			i++
			if quoted[i] == 'u' && bytes.EqualFold(quoted[i+1:i+5], []byte("fffd")) {
				written++
			}
		}
	}
	return text, replacements > written
}

// renamedKeys keeps rewritten keys apart, since a reader would drop all but one of several equal keys.
type renamedKeys struct {
	byOriginal map[string]string
	uses       map[string]int
}

func (r *renamedKeys) distinct(original, rewritten string) string {
	if known, ok := r.byOriginal[original]; ok {
		return known
	}
	if r.uses == nil {
		r.byOriginal, r.uses = map[string]string{}, map[string]int{}
	}
	r.uses[rewritten]++
	if n := r.uses[rewritten]; n > 1 {
		rewritten += "#" + strconv.Itoa(n)
	}
	r.byOriginal[original] = rewritten
	return rewritten
}
