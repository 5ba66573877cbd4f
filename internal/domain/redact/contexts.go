package redact

import "strings"

// contextTriggers find secrets that have no format of their own, by the place where they stand.
func contextTriggers() []trigger {
	return []trigger{
		{word: "-----BEGIN ", match: matchKeyBlock},
		{word: "-----END ", match: matchKeyTail},
		{word: "Private-Lines: ", match: base64Lines}, // PuTTY
		{word: "://", match: matchURLPassword},
		{word: "@tcp(", match: matchDSNPassword},
		{word: "bearer ", anyCase: true, match: matchBearer},
		{word: "cookie:", anyCase: true, match: matchCookie},
		{word: "@unix(", match: matchDSNPassword},
		{word: ":thin:", match: matchOracleURL},
		{word: ":oci:", match: matchOracleURL},
		{word: " pass:", match: matchOpenSSLPassword},
		{word: ":5432:", match: matchPgpass},
	}
}

const (
	longestKeyBlock = 16 << 10
	shortestKeyLine = 32
	keyLineGap      = 160 // room for a block's headers, and for what a log puts before each line
)

func isPrivateKeyLabel(text string, at int) bool {
	label, _, _ := strings.Cut(window(text, at+len("-----"), 48), "-----")
	return strings.Contains(label, "PRIVATE KEY")
}

// matchKeyBlock takes a private key up to its closing line, or as far as it goes. A mere mention of the opening line stays.
func matchKeyBlock(text string, at int) span {
	if !isPrivateKeyLabel(text, at) {
		return span{}
	}
	body, reach := base64Lines(text, at), longestKeyBlock
	if body == (span{}) {
		reach = keyLineGap
	}
	near := window(text, at, reach)
	if closing := strings.Index(near, "-----END "); closing >= 0 {
		_, inside, _ := strings.Cut(near[len("-----"):max(closing, len("-----"))], "-----")
		if body != (span{}) || has(inside, isDigit) || has(inside, isUpper) {
			return span{at, labelEnd(text, at+closing)}
		}
	}
	return span{at, body.end}
}

func labelEnd(text string, at int) int {
	end := runEnd(text, at+len("-----"), func(c byte) bool { return isUpper(c) || c == ' ' })
	return end + runEnd(window(text, end, len("-----")), 0, func(c byte) bool { return c == '-' })
}

// base64Lines returns the stretch of long Base64 runs that follow closely on one another from the given offset.
func base64Lines(text string, from int) span {
	var lines span
	for at := from; at < len(text) && at-max(from, lines.end) < keyLineGap; at++ {
		end := runEnd(text, at, isBase64)
		if end-at >= shortestKeyLine && !all(text[at:end], isHex) {
			if lines == (span{}) {
				lines.start = at
			}
			lines.end = end
		}
		at = end
	}
	return lines
}

// matchKeyTail takes the end of a private key whose beginning was cut off.
func matchKeyTail(text string, at int) span {
	if !isPrivateKeyLabel(text, at) {
		return span{}
	}
	start := at
	for end := at; end > 0 && start-end < keyLineGap && text[end-1] != ']'; end-- {
		run := runStart(text, end, longestKeyBlock, isBase64)
		if end-run >= shortestKeyLine {
			start = run
		}
		if end = run; strings.HasSuffix(text[:end], "-----") {
			break
		}
	}
	if start == at {
		return span{}
	}
	return span{start, labelEnd(text, at)}
}

// matchURLPassword takes the password of scheme://user:password@host, or a token that stands in the user's place.
func matchURLPassword(text string, at int) span {
	start := at + len("://")
	near := window(text, start, 2*sampleLength)
	length := runEnd(near, 0, isBare)
	for length > 0 && isInsideWord(near, length) {
		length = runEnd(near, length+1, isBare)
	}
	near, _, _ = strings.Cut(near[:length], "://") // the next address of a list
	first := strings.IndexByte(near, '@')
	if first < 0 {
		return span{}
	}
	// People leave "@" unescaped in passwords, so the host follows the last one before the path.
	authority := near[:runEnd(near, first, func(c byte) bool { return c != '/' && c != '?' && c != ',' })]
	end := strings.LastIndexByte(authority, '@')
	user, secret, hasPassword := strings.Cut(near[:end], ":")
	if strings.ContainsAny(user, "/?#[,") && user != Marker {
		return span{}
	}
	if !hasPassword || secret == "" || secret == "x-oauth-basic" {
		if isRandom(user) {
			return span{start, start + len(user)}
		}
		return span{}
	}
	if isPlaceholder(secret) || isHostAndPort(text[:at], user, secret) {
		return span{}
	}
	return span{start + len(user) + 1, start + end}
}

// isHostAndPort tells host:8080/users/a@b from user:12/password@host. before ends with the address's scheme.
func isHostAndPort(before, name, afterColon string) bool {
	digits := runEnd(afterColon, 0, isDigit)
	if digits == 0 || digits > 5 || !strings.ContainsAny(window(afterColon, digits, 1), "/?,") {
		return false
	}
	rest := afterColon[digits+1:]
	if strings.Contains(name, ".") || name == "localhost" || strings.Contains(rest, "=") {
		return true
	}
	// Web addresses often have an @ in their path, and databases' do not.
	web := endsWithAny(before, "http", "https", "ws", "wss", "docker", "oci", "ssh")
	return rest == "" || web && (isWords(rest) || strings.Contains(rest, "/"))
}

// matchOracleURL takes the password of jdbc:oracle:thin:user/password@host.
func matchOracleURL(text string, at int) span {
	start := at + 1 + strings.IndexByte(text[at+1:], ':') + 1
	if !strings.HasSuffix(text[:at], "oracle") || window(text, start, 1) == "@" {
		return span{}
	}
	return oraclePassword(text, start)
}

func matchOpenSSLPassword(text string, at int) span {
	if !endsWithAny(text[:at], "-pass", "-passin", "-passout", "-password") {
		return span{}
	}
	return passwordAt(text, at+len(" pass:"), "")
}

// matchPgpass takes the last field of host:5432:database:user:password.
func matchPgpass(text string, at int) span {
	line := readValue(text, at+len(":5432:"), 0)
	fields := strings.SplitN(line.in(text), ":", 3)
	if len(fields) < 3 || all(fields[0], isHex) || isPlaceholder(fields[2]) {
		return span{}
	}
	return span{line.end - len(fields[2]), line.end}
}

// matchDSNPassword takes the password of user:password@tcp(host), as Go's MySQL driver writes it.
func matchDSNPassword(text string, at int) span {
	start := runStart(text, at, sampleLength, isBare)
	_, secret, found := strings.Cut(strings.Replace(text[start:at], "://", "", 1), ":")
	if !found || isPlaceholder(secret) {
		return span{}
	}
	return span{at - len(secret), at}
}

func matchBearer(text string, at int) span {
	const shortest = 16
	start := at + len("bearer ")
	end := trimFullStop(text, runEnd(text, start, isOpaque))
	if end-start < shortest || isPlaceholder(text[start:end]) || isWords(text[start:end]) {
		return span{}
	}
	return span{start, end}
}

// matchCookie takes a Cookie or Set-Cookie header from its first long value to its last.
func matchCookie(text string, at int) span {
	const shortest = 12
	var secret span
	for at += len("cookie:"); ; at++ {
		at = runEnd(text, at, isBlank)
		equals := runEnd(text, at, isDotted)
		if window(text, equals, 1) != "=" {
			return secret
		}
		at = runEnd(text, equals+1, func(c byte) bool { return isOpaque(c) || c == '|' })
		if value := text[equals+1 : at]; len(value) >= shortest && isMixed(value) {
			if secret == (span{}) {
				secret.start = equals + 1
			}
			secret.end = at
		}
		if window(text, at, 1) != ";" {
			return secret
		}
	}
}
