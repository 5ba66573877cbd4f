package redact

import "strings"

func nameTriggers() []trigger {
	var list []trigger
	for word := range strings.FieldsSeq("pass pwd secret token key auth cred jwt sig= signature= dockerc login getConnection") {
		list = append(list, trigger{word: word, anyCase: word != "getConnection", match: matchAssignment})
	}
	// These also begin or end ordinary words, such as "path".
	for word := range strings.FieldsSeq("pw psw pswd psk pat salt pepper") {
		list = append(list, trigger{word: word, anyCase: true, match: func(text string, at int) span {
			if has(window(text, at+len(word), 1), isLower) {
				return span{}
			}
			return matchAssignment(text, at)
		}})
	}
	return append(list, trigger{word: "identified by", anyCase: true, match: matchAssignment})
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
	if window(text, end, 1) == "(" {
		return matchCall(text, name, end)
	}
	kind, valueAt := readLink(text, start, end)
	if kind == unlinked {
		return span{}
	}
	level := classifyInText(text, start, name)
	if level == harmless {
		return span{}
	}
	if kind != adjacent {
		if secret := matchStructure(text, span{start, end}, valueAt, level); secret != (span{}) {
			return secret
		}
	}
	stop := listSeparator(text, start)
	v := readValue(text, valueAt, stop)
	if skip := schemeLength(window(text, v.start, sampleLength)); skip > 0 && level == credential {
		v, kind = readValue(text, v.start+skip, stop), literal
	}
	if kind == assigned && !v.quoted && isSetting(text, start, end, v.end) {
		kind = literal
	}
	if strings.EqualFold(name, "secret") && kind != adjacent && isResourceName(v.in(text)) && !namesASecret(v.in(text)) {
		return span{} // a manifest names the secret that it mounts
	}
	if !isSecretValue(level, kind, v, text) {
		return span{}
	}
	return v.whole(text)
}

// classifyInText reads a bare "key" or "token" with the word before it, as in "API key" and "Unexpected token".
func classifyInText(text string, start int, name string) sensitivity {
	bare := strings.EqualFold(name, "key") || strings.EqualFold(name, "token")
	if bare && start > 0 && text[start-1] == ' ' {
		before := text[runStart(text, start-1, longestName/2, isLetter):start]
		if level := classify(before + name); level != harmless {
			return level
		}
	}
	return classify(name)
}

// matchStructure takes the secrets of a value that is a list or a pair, or that begins on the next line.
func matchStructure(text string, name span, valueAt int, level sensitivity) span {
	opening, _, lineEnds := strings.Cut(window(text, valueAt, 8), "\n")
	switch mark := strings.TrimSpace(opening); {
	case strings.HasPrefix(mark, "[") || strings.HasPrefix(mark, "("):
		if strings.EqualFold(name.in(text), "auth") {
			return matchCall(text, "auth", valueAt)
		}
		return matchList(text, valueAt, level)
	case lineEnds && (mark == "" || mark == `\`):
		return matchBelow(text, name.start, valueAt+len(opening), level, false)
	case lineEnds && strings.IndexByte("|>", mark[0]) >= 0 && strings.Trim(mark[1:], "+-12345678") == "":
		return matchBelow(text, name.start, valueAt+len(opening), level, true)
	}
	return span{}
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
	if inNameAttribute(text, start) {
		return '<'
	}
	return 0
}

// inNameAttribute recognises the name in <property name="db.password">.
func inNameAttribute(text string, start int) bool {
	return strings.HasSuffix(text[:runStart(text, start, longestName, isDotted)], `name="`)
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
	case strings.HasPrefix(rest, ">") && (start > 0 && text[start-1] == '<' || inNameAttribute(text, start)):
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
	case text[start] == '-' && rest[0] == '\\': // a flag whose value is on the next line
		return literal, end + gap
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
