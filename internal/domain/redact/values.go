package redact

import (
	"encoding/base64"
	"strings"
	"unicode/utf8"
)

const (
	shortestPassword   = 4
	shortestCredential = 8
	shortestRandom     = 20
)

// value is the first sampleLength bytes, at most, of what follows a name.
type value struct {
	span
	quoted bool
	// more accepts the bytes of the rest of a value that is longer than its sample.
	more func(byte) bool
}

func isBare(c byte) bool { return c > ' ' && !isQuote(c) && c != '\\' }

// readValue reads a quoted string, or a word up to a space or stop, without the punctuation of the sentence around it.
func readValue(text string, at int, stop byte) value {
	at = min(at, len(text))
	near := window(text, at, sampleLength)
	accept := func(c byte) bool { return isBare(c) && c != stop }
	opening := 0
	if escapes := runEnd(near, 0, func(c byte) bool { return c == '\\' }); escapes < len(near) && isQuote(near[escapes]) {
		opening = escapes + 1
		quote := near[:opening]
		for i := opening; i < len(near) && near[i] != '\n'; i++ {
			if strings.HasPrefix(near[i:], quote) {
				return value{span: span{at + opening, at + i}, quoted: true}
			}
			if near[i] == '\\' {
				i++
			}
		}
	}
	end := runEnd(near, opening, accept)
	for end > opening && isInsideWord(near, end) {
		end = runEnd(near, end+1, accept)
	}
	if end == sampleLength {
		return value{span: span{at + opening, at + end}, quoted: opening > 0, more: accept}
	}
	word := near[opening:end]
	if !strings.HasSuffix(word, Marker) {
		word = strings.TrimRight(word, ",;.:)]}")
	}
	return value{span: span{at + opening, at + opening + len(word)}}
}

// isInsideWord reports whether text[at] is a quote or backslash within a password, and not the end of a string or an escape.
func isInsideWord(text string, at int) bool {
	if at+1 >= len(text) {
		return false
	}
	next := text[at+1]
	if text[at] == '\\' {
		return isBare(next) && strings.IndexByte("nrtux0", next) < 0
	}
	opensString := strings.IndexByte("([{=,", text[at-1]) >= 0
	return isQuote(text[at]) && !opensString && (isAlnum(next) || strings.IndexByte("!@#$%^&_-~", next) >= 0)
}

// whole returns the value's full extent.
func (v value) whole(text string) span {
	if v.more != nil {
		v.end = runEnd(text, v.end, v.more)
	}
	return v.span
}

// isSecretMember judges a JSON string by its key.
func isSecretMember(name, text string) bool {
	if strings.EqualFold(name, "key") { // what a caller looks an entry up by
		return false
	}
	level := classify(name)
	if level == harmless {
		return false
	}
	text = window(text, schemeLength(text), sampleLength)
	return isSecretValue(level, literal, value{span: span{0, len(text)}, quoted: true}, text)
}

func isSecretValue(level sensitivity, kind link, v value, text string) bool {
	secret := text[v.start:v.end]
	if len(secret) < shortestPassword || isPlaceholder(secret) || isLocation(secret) || level != password && isVersion(secret) {
		return false
	}
	mayBeCode := !v.quoted && (!isVariable(text, v.start) || namesASecret(secret) || strings.ContainsAny(secret, "(["))
	if mayBeCode && isCode(secret, window(text, v.end, 1), kind) {
		return false
	}
	if strings.Contains(secret, " ") { // a passphrase, unless it is a message about one
		return level == password && kind != adjacent && !namesASecret(secret) && isAlnum(secret[0]) && secret[len(secret)-1] != ' '
	}
	certain := kind == literal || kind == assigned && v.quoted
	switch {
	case isEncodedLogin(secret):
		return true
	case level == possible:
		likelyAHash := isDigest(secret) && (len(secret) < shortestRandom || !v.quoted && !isVariable(text, v.start))
		return kind != adjacent && looksLikePassword(secret) && !likelyAHash
	case level == suggestive:
		// Cache keys look random too, but are several parts joined by dashes.
		return isRandom(secret) && (kind != adjacent && !isDigest(secret) && has(secret, isUpper) && strings.Count(secret, "-") < 2 || isVariable(text, v.start))
	case kind == adjacent && level == credential:
		return isRandom(secret) && (!isDigest(secret) || len(secret) != commitHashLength && all(secret, isHex))
	case kind == adjacent:
		return len(secret) >= 6 && secret[0] != '(' && isMixed(secret) && !isTechnicalTerm(secret)
	case level == password:
		return certain || (isMixed(secret) || all(secret, isDigit) || strings.ContainsAny(secret[1:], "!@#$%^&")) && !isTechnicalTerm(secret)
	}
	return len(secret) >= shortestCredential && !isTechnicalTerm(secret) &&
		(isMixed(secret) && (certain || !isWords(secret)) || isRandom(secret) || certain && len(secret) >= 12 && (!isWords(secret) || isVariable(text, v.start)))
}

// looksLikePassword is for a value whose place leaves doubt. It tells a password or key from a word, a name or a quantity.
func looksLikePassword(secret string) bool {
	if len(secret) < shortestCredential || strings.Contains(secret, " ") || isTechnicalTerm(secret) || isResourceName(secret) {
		return false
	}
	if isWords(secret) && (isDigit(secret[0]) || strings.ContainsAny(secret, "./:") && !strings.ContainsAny(secret, "!#$%^&*")) {
		return false // a duration, a date, a file or an address
	}
	return isMixed(secret) || isRandom(secret) || has(secret, isLetter) && strings.ContainsAny(secret[1:], "!#$%^&")
}

// isResourceName recognises words of one case that are joined by dashes or underscores, such as tls-cert-2024.
func isResourceName(word string) bool {
	mixedCase := has(word, isUpper) && has(word, isLower)
	return strings.ContainsAny(word, "-_") && all(word, isDotted) && !mixedCase && isWords(word)
}

// isEncodedLogin recognises user:password in Base64, as Docker and npm keep it.
func isEncodedLogin(word string) bool {
	const shortest = 12
	if len(word) < shortest {
		return false
	}
	decoded, err := base64.StdEncoding.DecodeString(word)
	login := string(decoded)
	return err == nil && strings.Contains(login, ":") && all(login, func(c byte) bool { return ' ' < c && c <= '~' })
}

// isVariable reports whether the value at start is given to an upper-case name by a bare equals sign, as in a .env file.
func isVariable(text string, start int) bool {
	before := strings.TrimRight(text[max(0, start-4):start], `"'`)
	return len(before) >= 2 && before[len(before)-1] == '=' && isUpper(before[len(before)-2])
}

// isPlaceholder recognises what people write instead of a secret: a variable, a template, a mask or a type.
func isPlaceholder(secret string) bool {
	if secret == "" || strings.Contains(secret, Marker[:len(Marker)-1]) && len(secret) < 2*len(Marker) || isFiller(secret) {
		return true
	}
	switch first, rest := secret[0], secret[1:]; {
	case first == '$':
		return rest == "" || rest[0] == '{' || rest[0] == '(' || all(rest, isDigit) || isIdentifierPath(strings.ReplaceAll(rest, ":", ".")) && (!has(rest, isLower) || !has(rest, isDigit))
	case first == '%':
		return len(rest) <= 2 || rest[0] == '(' || strings.HasSuffix(rest, "%")
	case strings.IndexByte("<{[(", first) >= 0:
		return !isMixed(secret) || strings.ContainsAny(secret[len(secret)-1:], ">}])")
	}
	lower := strings.ToLower(secret)
	if containsAny(lower, "${", "{{", "#{", "...", "…", "***", "xxxxxx") || !has(secret, isDigit) && containsAny(lower, "your", "example", "placeholder", "redacted", "masked") {
		return true
	}
	if !has(secret, isLower) && strings.Contains(secret, "_") && isWords(secret) && namesASecret(secret) { // a variable's name
		return true
	}
	return listed(notValues, lower)
}

// notValues are the types, settings and hash schemes that follow a sensitive name in schemas and configuration.
const notValues = " password pass passwd pwd secret token true false null none nil undefined string str text required optional " +
	"boolean bool bytes empty hidden secretstr varchar write read inherit include same-origin enabled disabled unset missing " +
	"invalid incorrect hashed encrypted plain plaintext bcrypt scrypt argon2 argon2i argon2id pbkdf2 sha1 sha256 sha512 scram-sha-256 "

// isFiller recognises xxxxxxxx and the like.
func isFiller(secret string) bool {
	first, _ := utf8.DecodeRuneInString(secret)
	return strings.Trim(secret, string(first)+"-_") == "" && strings.ContainsRune("xX*•.0-_#", first)
}

// isLocation recognises the path or address of a secret.
func isLocation(secret string) bool {
	return strings.HasPrefix(secret, "~/") || strings.HasPrefix(secret, "./") || strings.HasPrefix(secret, "../") || strings.HasPrefix(secret, "arn:") ||
		strings.Contains(secret, "://") || strings.Contains(secret, "/") && isWords(secret) && (secret[0] == '/' || strings.Contains(secret, "."))
}

// isVersion recognises what follows a package such as auth-token in a manifest.
func isVersion(word string) bool {
	parts := strings.SplitN(strings.TrimLeft(word[strings.LastIndexAny(word, ":@")+1:], "v^~>=<"), ".", 3)
	return len(parts) == 3 && len(parts[0]+parts[1]) <= 6 && all(parts[0]+parts[1], isDigit) && has(window(parts[2], 0, 1), isDigit)
}

// isCode recognises an unquoted expression: a call, an index, a field or a variable that holds the secret.
func isCode(word, next string, kind link) bool {
	word = strings.TrimLeft(word, "&*!@:")
	head := word
	if open := strings.IndexAny(word, "([<{"); open > 0 {
		head = word[:open]
		if isIdentifierPath(head) && isWords(head) && (next != "" && strings.Contains(`)]}"'`+"`", next) || !isMixed(word[open:]) || strings.ContainsAny(word[open:], ").,")) {
			return true
		}
	}
	if !isIdentifierPath(head) || !isWords(head) {
		return false
	}
	inList := next == "," || next == ")" || next == "}" || next == ";" && kind != literal
	return strings.ContainsAny(head, ".>:") && !isDigit(head[len(head)-1]) || inList && (!has(head, isDigit) || namesASecret(head) && !isDigit(head[len(head)-1])) ||
		namesASecret(head) && !has(head, isDigit) && (kind != literal || strings.Contains(head, "_"))
}

func isIdentifierPath(word string) bool {
	word = strings.ReplaceAll(word, "->", ".")
	return word != "" && !isDigit(word[0]) && all(strings.TrimSuffix(word, "!"), func(c byte) bool { return isAlnum(c) || strings.IndexByte("_.?:", c) >= 0 })
}

func namesASecret(text string) bool {
	return containsAny(strings.ToLower(text), "pass", "pwd", "secret", "token", "key", "cred")
}

func isTechnicalTerm(word string) bool {
	return (isWords(word) || word == "Uint8Array") && containsAny(strings.ToLower(word), "base64", "base32", "sha1", "sha2", "sha5", "sha-", "md5", "argon2", "pbkdf2", "utf8", "utf-", "oauth2", "hs256", "rs256", "ed25519", "aes", "-bit", "-char", "-byte", "-digit", "uint8", "int64", "int32")
}

func isMixed(text string) bool { return has(text, isDigit) && has(text, isLetter) }

const commitHashLength = 40

// isDigest recognises hashes and UUIDs, which look random but are usually names.
func isDigest(text string) bool { return all(text, func(c byte) bool { return isHex(c) || c == '-' }) }

func isRandom(text string) bool {
	return len(text) >= shortestRandom && all(text, func(c byte) bool { return isOpaque(c) || c == ':' }) && !isWords(text)
}

// isWords tells names made of words, in any case style, from random strings. Those change between lower case, upper
// case and digits every few bytes, or hold runs that no word or version number has.
func isWords(text string) bool {
	const longestWord, longestNumber, mostConsonants = 18, 8, 6
	changes, run, consonants := 0, 0, 0
	for i := range len(text) {
		c := text[i]
		if run++; !isAlnum(c) {
			run = 0
		} else if i > 0 && isAlnum(text[i-1]) && (isDigit(c) != isDigit(text[i-1]) || isUpper(c) && isLower(text[i-1])) {
			changes, run, consonants = changes+1, 1, 0
		} else if i > 1 && isLower(c) && isUpper(text[i-1]) && isUpper(text[i-2]) {
			changes++
		}
		if consonants++; !isLetter(c) || strings.IndexByte("aeiouy", c|0x20) >= 0 {
			consonants = 0
		}
		if run > longestWord || isDigit(c) && run > longestNumber || consonants > mostConsonants {
			return false
		}
	}
	return changes <= 1 || changes*5 < len(text) && !all(text, isHex)
}
