package redact

import "strings"

func nameTriggers() []trigger {
	var list []trigger
	for word := range strings.FieldsSeq("pass pwd secret token key auth cred jwt sig= signature= dockerc login connect hmac") {
		list = append(list, trigger{word: word, anyCase: true, match: matchName})
	}
	// These also begin or end ordinary words, such as "path".
	for word := range strings.FieldsSeq("pw psw pswd psk pat salt pepper") {
		list = append(list, trigger{word: word, anyCase: true, match: func(text string, at int) span {
			if has(window(text, at+len(word), 1), isLower) {
				return span{}
			}
			return matchName(text, at)
		}})
	}
	return append(list, trigger{word: "identified by", anyCase: true, match: matchName})
}

// link is how a value is tied to its name, which decides how much doubt the value gets.
type link int

const (
	unlinked link = iota
	adjacent      // prose or a bare space: "the password is …"
	assigned      // a colon or a spaced equals sign, where the value may be code
	literal       // a shell variable, flag, query parameter or element, where it cannot be
)

// matchName takes the secret that the name around text[at] announces.
func matchName(text string, at int) span {
	start := runStart(text, at, longestName/2, isURLSafe)
	end := at + runEnd(window(text, at, longestName), 0, isURLSafe)
	if secret := matchAssignment(text, start, end); secret != (span{}) {
		return secret
	}
	return matchKeyNearby(text, start, end)
}

// matchKeyNearby takes a random key that follows a sensitive name within a word or two, in a syntax that no rule knows.
func matchKeyNearby(text string, nameStart, at int) span {
	const mostWordsBetween = 2
	name := text[nameStart:at]
	limit := min(len(text), at+longestName)
	for range mostWordsBetween + 1 {
		start := runEnd(text[:limit], at, func(c byte) bool { return !isURLSafe(c) })
		gap := text[at:start]
		// These give the word a name of its own, or make it part of a path or of the next line.
		if start == limit || strings.ContainsAny(gap, ":=@#[") || strings.ContainsAny(gap, "/\n") && !strings.Contains(gap, "<") {
			break
		}
		at = runEnd(window(text, 0, start+sampleLength), start, isURLSafe)
		word := text[start:at]
		mixesCases := has(word, isUpper) && has(word, isLower) && !strings.ContainsAny(word, "_-")
		if mixesCases && isRandom(word) && (classify(name) >= possible || name == "login") {
			return span{start, runEnd(text, at, isBase64)}
		}
		if at >= limit {
			break
		}
	}
	return span{}
}

// matchAssignment takes the value that is given to the name at text[start:end].
func matchAssignment(text string, start, end int) span {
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
	if kind == adjacent && strings.HasPrefix(name, "--") && (looksLikePassword(v.in(text)) || !isWords(v.in(text))) {
		kind = assigned // a flag's argument, and not the next word of a sentence about the flag
	}
	if secret := matchWrapped(text, valueAt); kind != adjacent && level >= possible && secret != (span{}) {
		return secret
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

// classifyInText reads a bare "key", "token" or "pass" with the word before it, as in "API key" and "Unexpected token".
func classifyInText(text string, start int, name string) sensitivity {
	bare := strings.EqualFold(name, "key") || strings.EqualFold(name, "token") || name == "pass"
	if bare && start > 0 && text[start-1] == ' ' {
		before := text[runStart(text, start-1, longestName/2, isLetter):start]
		if level := classify(before + name); level != harmless && (name != "pass" || level == password) {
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
	case strings.HasPrefix(rest, ",") && closed > 0 && opensCall(text[:start]): // setenv("NAME", …)
		return adjacent, after(1)
	case strings.HasPrefix(rest, "for ") && strings.Contains(rest, ": ") && !strings.Contains(rest[:strings.Index(rest, ": ")], "\n"):
		return adjacent, after(strings.Index(rest, ": ") + 1) // password for the user admin: …
	case closed > 0 && strings.HasPrefix(rest, "{"): // a Terraform variable
		if _, value, found := strings.Cut(window(text, end, sampleLength), "default"); found && strings.HasPrefix(strings.TrimLeft(value, " "), "= ") {
			return assigned, end + len(window(text, end, sampleLength)) - len(strings.TrimLeft(value, " ="))
		}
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

// opensCall reports whether what follows before is inside the string that is a call's first argument.
func opensCall(before string) bool {
	quote := runStart(before, len(before), longestName, func(c byte) bool { return isDotted(c) || c == '#' || c == ':' }) - 1
	return quote > 0 && isQuote(before[quote]) && endsWithAny(before[:quote], "(", "( ")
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
