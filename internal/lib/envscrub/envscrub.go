// Package envscrub removes the values of sensitive environment variables from text. Only a client can see its agent's
// environment, so clients scrub before they send or spool; the server's redactor does the rest.
package envscrub

import (
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/internal/lib/jsonedit"
)

// Marker stands where a secret was.
const Marker = "[REDACTED]"

const (
	shortestValue = 8
	shortestLine  = 24 // of a value with several lines, whose short lines are often mere syntax
)

// Scrubber replaces the secret values of one environment. It is safe for concurrent use.
type Scrubber struct {
	values []string // longest first, so that a value inside another leaves none of the longer one
}

// New returns a Scrubber for environ, which has the form of os.Environ.
func New(environ []string) *Scrubber {
	var values []string
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		if value = strings.TrimSpace(value); isSecret(strings.ToLower(name), value) {
			values = append(values, spellings(value)...)
		}
	}
	slices.SortFunc(values, func(a, b string) int {
		if len(a) != len(b) {
			return len(b) - len(a)
		}
		return strings.Compare(a, b)
	})
	return &Scrubber{values: slices.Compact(values)}
}

// Text returns text with Marker in place of each secret value.
func (s *Scrubber) Text(text string) string {
	for _, value := range s.values {
		text = strings.ReplaceAll(text, value, Marker)
	}
	return text
}

// JSON scrubs every string and key of a document. When nothing changes, clean is document itself.
func (s *Scrubber) JSON(document []byte) (clean []byte, changed bool, err error) {
	return jsonedit.Rewrite(document, func(item jsonedit.Item) string {
		if item.Kind == jsonedit.Number {
			return item.Text
		}
		return s.Text(item.Text)
	})
}

// spellings lists the forms in which a value shows up in commands and their output.
func spellings(value string) []string {
	quoted := strconv.Quote(value)
	forms := []string{value, url.QueryEscape(value), quoted[1 : len(quoted)-1]}
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= shortestLine && !strings.HasPrefix(line, "-----") {
			forms = append(forms, line)
		}
	}
	return forms
}

func isSecret(name, value string) bool {
	if len(value) < shortestValue || strings.Contains(Marker, value) {
		return false
	}
	// These only happen to hold a sensitive word, and their values are names that lessons need.
	for _, harmless := range []string{"git_author_", "xauthority", "goprivate", "git_config_key_", "keyboard", "keymap", "keyring_backend", "tokenizer"} {
		name = strings.ReplaceAll(name, harmless, "")
	}
	if !strings.Contains(name, "authoriz") && !strings.Contains(name, "authoris") {
		name = strings.ReplaceAll(name, "author", "")
	}
	sensitive := slices.ContainsFunc([]string{"key", "secret", "password", "passwd", "passphrase", "token", "auth", "credential", "private", "jwt"},
		func(word string) bool { return strings.Contains(name, word) })
	// Scrubbing a well-known default would only erase an ordinary word from every turn.
	common := slices.Contains([]string{"postgres", "password", "localhost", "disabled", "required", "optional", "development", "production"}, value)
	return sensitive && !common && !isPath(name, value) && !isPlainURL(value)
}

// isPath tells a path from a Base64 secret that happens to start with a slash.
func isPath(name, value string) bool {
	if strings.HasPrefix(value, "~/") || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "../") {
		return true
	}
	if value[0] != '/' {
		return false
	}
	if slices.Contains([]string{"file", "path", "dir", "sock", "socket"}, name[strings.LastIndexByte(name, '_')+1:]) {
		return true
	}
	if strings.Count(value, "/") > 1 && (value == strings.ToLower(value) || strings.Contains(value, ".")) {
		return true
	}
	_, err := os.Lstat(value)
	return err == nil
}

// isPlainURL reports whether value is a web address with no room for a secret in it.
func isPlainURL(value string) bool {
	const shortestSecret = 16
	address, err := url.Parse(value)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.User != nil || address.RawQuery+address.Fragment != "" {
		return false
	}
	return !slices.ContainsFunc(strings.Split(address.Path, "/"), func(segment string) bool { return len(segment) >= shortestSecret })
}
