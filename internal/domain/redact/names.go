package redact

import "strings"

const longestName = 64

// sensitivity is how strongly a name says that its value is secret.
type sensitivity int

const (
	harmless   sensitivity = iota
	suggestive             // secret only if the value looks random
	credential             // secret unless the value is short or ordinary
	password               // secret whatever the value, unless it is a placeholder or code
)

func nameTriggers() []trigger {
	var list []trigger
	for _, word := range []string{"pass", "pwd", "secret", "token", "key", "auth", "credential", "jwt", "sig=", "signature=", "identified by"} {
		list = append(list, trigger{word: word, anyCase: true, match: matchAssignment})
	}
	return list
}

// classify judges a name by its last words: DB_PASSWORD holds a secret, but password_file and max_tokens do not.
func classify(name string) sensitivity {
	if len(name) > longestName {
		return harmless
	}
	var buffer [longestName]byte
	letters := buffer[:0]
	for i := range len(name) {
		if isLetter(name[i]) {
			letters = append(letters, name[i]|0x20)
		}
	}
	word := string(letters)
	for _, qualifier := range [...]string{"value", "base", "data", "hex", "string", "prod", "production", "staging", "dev", "test", "live", "old", "new", "confirmation"} {
		word = strings.TrimSuffix(word, qualifier)
	}
	variable := !has(name, isLower) && strings.Contains(name, "_")
	switch {
	case endsWithAny(word, "password", "passwd", "passphrase", "passcode"):
		return password
	case endsWithAny(word, "pass", "pwd"):
		if variable && endsWithAny(name, "_PASS", "_PWD") || word == "pwd" && name != "PWD" || endsWithAny(word, "dbpass", "requirepass", "storepass", "keypass", "sshpass", "userpass", "adminpass") {
			return password
		}
		if name == "pass" {
			return credential
		}
	case endsWithAny(word, "secret", "token", "authorization", "credential", "credentials", "jwt"):
		return credential
	case strings.HasSuffix(word, "key"):
		return classifyKey(strings.TrimSuffix(word, "key"), variable)
	case word == "auth" || word == "sig" || endsWithAny(word, "basicauth", "amzsignature", "googsignature") || variable && strings.HasSuffix(name, "_AUTH"):
		return suggestive
	}
	return harmless
}

func classifyKey(qualifier string, variable bool) sensitivity {
	switch {
	case endsWithAny(qualifier, "api", "access", "secret", "private", "priv", "account", "signing", "encryption", "master", "license", "client", "app",
		"application", "auth", "service", "role", "subscription", "shared", "admin", "hmac", "jwt", "deploy"):
		return credential
	case endsWithAny(qualifier, "public", "pub", "cache", "idempotency", "primary", "foreign", "partition", "sort", "gpg", "host"):
		return harmless
	case variable || qualifier == "":
		return suggestive
	}
	return harmless
}

// link is how a value is tied to its name, which decides how much doubt the value gets.
type link int

const (
	unlinked link = iota
	adjacent      // prose or a bare space: "the password is …"
	assigned      // a colon or a spaced equals sign, where the value may be code
	literal       // a shell variable, flag, query parameter or element, where it cannot be
)

// matchAssignment takes the value that is given to the name around text[at].
func matchAssignment(text string, at int) span {
	near := window(text, at, longestName)
	start, end := runStart(text, at, longestName/2, isURLSafe), at+runEnd(near, 0, isURLSafe)
	name := text[start:end]
	if strings.EqualFold(name, "identified") { // SQL
		name, end = "password", end+len(" by")
	}
	kind, valueAt := readLink(text, start, end)
	if kind == unlinked {
		return span{}
	}
	if strings.EqualFold(name, "key") && start > 0 && text[start-1] == ' ' { // "API key"
		name = text[runStart(text, start-1, longestName/2, isLetter):end]
		if classify(name) == harmless {
			name = "key"
		}
	}
	level := classify(name)
	if level == harmless {
		return span{}
	}
	stop := listSeparator(text, start)
	v := readValue(text, valueAt, stop)
	if skip := schemeLength(window(text, v.start, sampleLength)); skip > 0 && level == credential {
		v, kind = readValue(text, v.start+skip, stop), literal
	}
	if kind == assigned && !v.quoted && isSetting(text, start, end, v.end) {
		kind = literal
	}
	if !isSecretValue(level, kind, v, text) {
		return span{}
	}
	return v.whole(text)
}

// listSeparator returns the byte that ends a value in the query, connection string or element that holds the name at start.
func listSeparator(text string, start int) byte {
	switch window(text, max(0, start-1), min(start, 1)) {
	case "?", "&":
		return '&'
	case ";":
		return ';'
	case "<":
		return '<'
	}
	return 0
}

// readLink reads what stands between the name at text[start:end] and its value.
func readLink(text string, start, end int) (link, int) {
	near := window(text, end, longestName)
	closed := runEnd(near, 0, func(c byte) bool { return isQuote(c) || c == '\\' || c == ']' || c == '*' })
	gap := runEnd(near, closed, isBlank)
	rest := near[gap:]
	after := func(separator int) int {
		if strings.HasPrefix(rest[separator:], "** ") { // **Password:** in Markdown
			separator += 2
		}
		return end + runEnd(near, gap+separator, isBlank)
	}
	switch {
	case strings.HasPrefix(rest, "=="), strings.HasPrefix(rest, "::"):
		return unlinked, 0
	case strings.HasPrefix(rest, "=>"), strings.HasPrefix(rest, ":="), strings.HasPrefix(rest, "?="):
		return assigned, after(2)
	case strings.HasPrefix(rest, "=") && gap == 0:
		return literal, end + 1
	case strings.HasPrefix(rest, "="), strings.HasPrefix(rest, ":"):
		for _, declaration := range [...]string{": string = ", ": str = ", ": &str = ", ": String = "} {
			if strings.HasPrefix(rest, declaration) {
				return assigned, after(len(declaration))
			}
		}
		return assigned, after(1)
	case strings.HasPrefix(rest, ">") && start > 0 && text[start-1] == '<':
		return literal, after(1)
	case strings.HasPrefix(rest, ",") && closed > 0 && start > 1 && text[start-2] == '(': // setenv("NAME", …)
		return adjacent, after(1)
	case strings.HasPrefix(rest, "is "), strings.HasPrefix(rest, "is: "), strings.HasPrefix(rest, "to "):
		return adjacent, after(3)
	}
	if next := strings.TrimLeft(rest, ", \t\r\n\""); strings.HasPrefix(next, "value") { // name: DB_PASSWORD, value: …
		if value := strings.TrimPrefix(next[len("value"):], `"`); strings.HasPrefix(value, ":") || strings.HasPrefix(value, `="`) {
			return literal, after(len(rest) - len(value) + 1)
		}
	}
	switch {
	case gap == 0 || closed > 0 || rest == "":
		return unlinked, 0
	case strings.HasPrefix(text[start:], "--") && isQuote(rest[0]), isUpper(text[end-1]) && rest[0] == '\'': // SQL: PASSWORD '…'
		return literal, end + gap
	}
	return adjacent, end + gap
}

// isSetting reports whether a name and its one-word value fill a line, as in a YAML file.
func isSetting(text string, nameStart, nameEnd, valueEnd int) bool {
	line := runStart(text, nameStart, longestName, func(c byte) bool { return isBlank(c) || c == '-' })
	rest := strings.TrimLeft(window(text, valueEnd, longestName), " \t\r")
	return text[nameEnd] == ':' && (line == 0 || text[line-1] == '\n') && (rest == "" || rest[0] == '\n' || rest[0] == '#')
}

// schemeLength returns the length of the word that opens an Authorization header's value, with its space.
func schemeLength(value string) int {
	for _, scheme := range [...]string{"bearer ", "basic ", "token ", "apikey ", "bot ", "negotiate "} {
		if strings.EqualFold(window(value, 0, len(scheme)), scheme) {
			return len(scheme)
		}
	}
	return 0
}
