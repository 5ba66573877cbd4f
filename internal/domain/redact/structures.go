package redact

import "strings"

// longestStructure is how far a list, a block or a call's arguments are read.
const longestStructure = 2048

// matchList takes the secrets of a bracketed list that opens at text[at], from the first to the last.
func matchList(text string, at int, level sensitivity) span {
	var secrets span
	for _, item := range quotedArguments(text, at) {
		if isSecretValue(level, literal, item, text) {
			secrets = secrets.through(item.span)
		}
	}
	return secrets
}

// quotedArguments returns the strings that stand directly inside the bracket at text[at].
// It stops at a nested bracket, whose own name is judged when the scan reaches it.
func quotedArguments(text string, at int) (items []value) {
	text = text[:min(len(text), at+longestStructure)]
	for at++; at < len(text); at++ {
		if strings.IndexByte("()[]{}", text[at]) >= 0 && !endsWithAny(text[:at+1], "Some(", "new(") {
			break
		}
		if !isQuote(text[at]) && text[at] != '\\' {
			continue
		}
		item := readValue(text, at, 0)
		if !item.quoted {
			continue
		}
		item.span = item.whole(text)
		items = append(items, item)
		at = item.end + item.start - at - 1 // the closing quote is as long as the opening one
	}
	return items
}

// matchCall takes a secret from the arguments of a function such as SetBasicAuth or withApiKey, or of auth=(…).
func matchCall(text, name string, at int) span {
	words := wordsOf(name)
	if len(words) == 0 {
		return span{}
	}
	last := words[len(words)-1]
	signsIn := endsWithAny(last, "auth", "login", "authenticate", "authentication", "credential", "credentials", "connect", "connection", "hmac") ||
		strings.HasSuffix(name, "AuthenticationToken")
	level := classify(name)
	looksUp := listed(" get read load fetch find lookup has is delete remove require prompt ask parse ", words[0])
	if !signsIn && (level < credential || looksUp) {
		return span{}
	}
	arguments := quotedArguments(text, at)
	for i := len(arguments) - 1; i >= 0; i-- {
		argument := arguments[i]
		secret := argument.in(text)
		afterUser := strings.Contains(text[at:argument.start], ",")
		switch {
		case isPlaceholder(secret) || isLocation(secret) || signsIn && !afterUser:
		case looksLikePassword(secret):
			return argument.span
		case i == 1 && len(arguments) == 2 && last == "auth" && !strings.Contains(secret, " "): // a user and a password
			return argument.span
		}
	}
	return span{}
}

// matchWrapped takes the string of a conversion that stands at text[at], such as []byte("…") or SecretStr("…").
func matchWrapped(text string, at int) span {
	function, _, isCall := strings.Cut(window(text, at, longestName), "(")
	argumentAt := at + len(function) + 1
	function = strings.ToLower(function)
	converts := endsWithAny(function, "byte", "bytes", "from", "new", "some", "str", "string", "secret", "encode", "of")
	if !isCall || !converts || containsAny(function, " ", "get", "read", "load", "env") {
		return span{}
	}
	argument := readValue(text, argumentAt, 0)
	if secret := argument.in(text); !argument.quoted || isPlaceholder(secret) || !looksLikePassword(secret) {
		return span{}
	}
	return argument.whole(text)
}

// matchBelow takes a value that begins on the line after its name: a YAML block or list, or a long string that a
// formatter moved. The name's line ends at lineEnd.
func matchBelow(text string, nameStart, lineEnd int, level sensitivity, block bool) span {
	lineStart := runStart(text, nameStart, sampleLength, func(c byte) bool { return c != '\n' })
	indent := runEnd(text, lineStart, func(c byte) bool { return isBlank(c) || c == '-' }) - lineStart
	var secrets span
	for at := lineEnd + 1; at < len(text) && (at-lineEnd < longestStructure || secrets != (span{})); {
		start := runEnd(text, at, isBlank)
		listItem := !block && strings.HasPrefix(text[start:], "- ")
		if start-at < indent || start-at == indent && !listItem {
			break
		}
		if listItem {
			start += len("- ")
		}
		item := readValue(text, start, 0)
		item.span = item.whole(text)
		end := runEnd(text, item.end, func(c byte) bool { return c != '\n' })
		alone := strings.Trim(text[item.end:end], "\"'`\\,;. \t\r") == ""
		switch {
		case block && level >= credential && (secrets != (span{}) || level == password && !isPlaceholder(item.in(text))):
			secrets = secrets.through(span{start, len(strings.TrimRight(text[:end], "\r"))})
		case !alone:
			return secrets // a nested setting, or a sentence
		case block && isSecretValue(level, literal, item, text), !block && isSecretValue(min(level, possible), assigned, item, text):
			secrets = secrets.through(item.span)
		case !listItem:
			return secrets
		}
		at = end + 1
	}
	return secrets
}
