package redact

import "strings"

const longestName = 64

// sensitivity is how strongly a name says that its value is secret.
type sensitivity int

const (
	harmless   sensitivity = iota
	suggestive             // secret only if the value looks random
	possible               // secret if the value looks like a password, and not like a name or a quantity
	credential             // secret unless the value is short or ordinary
	password               // secret whatever the value, unless it is a placeholder or code
)

// Word lists have a space on each side of every word.
const (
	// variants say which of several secrets a name holds, or in what form.
	variants = " v value values base data hex string raw plain plaintext encoded confirmation confirm prod production staging stage " +
		"dev development test testing qa uat sandbox local live old new previous current primary secondary backup " +
		"readonly ro rw admin root ci "
	// properties turn the name of a secret into the name of a fact about it.
	properties = " file files filename path paths dir folder url uri endpoint host server address addr port name names id ids " +
		"arn ref refs alias prefix suffix pattern regex format type types kind mode method provider source store backend " +
		"manager engine algorithm alg hash hasher hashers digest checksum fingerprint sha encoder encoding length len size " +
		"count limit max min usage used ttl age timeout lifetime expiry expires expiration at time date interval version " +
		"policy rules scope scopes issuer audience header cookie field param label prompt hint message error errors status " +
		"enabled required env var variable command cmd helper class region project user username email stdin fd index "
	// notSecret are words before "secret" or "token" that make it the name of a stored secret, or another kind of token.
	notSecret = " pull existing tls cert certificate page next continuation pagination cancellation cancel idempotency " +
		"bos eos pad unk sep mask stop design "
	// complaints are what a parser says of a piece of its input.
	complaints = " unexpected expected invalid unknown illegal unrecognized unrecognised unsupported missing bad found got near last "
)

func listed(list, word string) bool {
	for from := 0; word != ""; {
		at := strings.Index(list[from:], word)
		if at < 0 {
			break
		}
		if from += at + len(word); list[from-len(word)-1] == ' ' && list[from] == ' ' {
			return true
		}
	}
	return false
}

// classify judges a name by its words. DB_PASSWORD and API_KEY_V2 hold secrets; password_file and max_tokens do not.
func classify(name string) sensitivity {
	const mostWordsAfter = 3
	if len(name) > longestName {
		return harmless
	}
	words := wordsOf(name)
	onlyVariants := true
	for end := len(words); end > 0 && len(words)-end <= mostWordsAfter; end-- {
		level := classifyEnding(words[:end], name)
		switch last := words[end-1]; {
		case level != harmless && onlyVariants:
			return level
		case level != harmless:
			return min(level, possible)
		case listed(properties, last):
			return harmless
		case !listed(variants, last):
			onlyVariants = false
		}
	}
	return harmless
}

// wordsOf splits a name in any case style into lower-case words, and drops its numbers.
func wordsOf(name string) []string {
	lower := strings.ToLower(name)
	if len(lower) != len(name) {
		return nil
	}
	words := make([]string, 0, 8)
	for at := 0; at < len(name); at++ {
		if !isLetter(name[at]) {
			continue
		}
		capitals := runEnd(name, at, isUpper)
		end := runEnd(name, capitals, isLower)
		if capitals-at > 1 && end-capitals > 1 { // the last capital of APIKey begins the next word
			end = capitals - 1
		}
		words = append(words, lower[at:end])
		at = end - 1
	}
	return words
}

// classifyEnding judges the first words of a name by the last of them.
func classifyEnding(words []string, name string) sensitivity {
	last, before := words[len(words)-1], ""
	if len(words) > 1 {
		before = words[len(words)-2]
	}
	variable := !has(name, isLower) && strings.Contains(name, "_")
	singular := strings.TrimSuffix(last, "s")
	switch {
	case endsWithAny(singular, "password", "passwort", "passwd", "passphrase", "passcode"), before == "pass" && listed(" word phrase code ", last):
		return password
	case last == "pwd" && name != "PWD" && before != "old":
		return password
	case endsWithAny(before+last, "dbpass", "dbpwd", "rootpw", "bindpw", "requirepass", "masterauth", "storepass", "keypass", "sshpass", "userpass", "adminpass"):
		return password
	case listed(" pass pw psw pswd psk ", last):
		if variable && before != "" {
			return password
		}
		if name == "pass" {
			return credential
		}
		if name != "PASS" {
			return possible
		}
	case endsWithAny(singular, "secret", "token"):
		if listed(notSecret, before) || listed(complaints, before) {
			return suggestive
		}
		if singular != last {
			return possible
		}
		return credential
	case endsWithAny(singular, "authorization", "credential", "jwt", "dockerconfigjson", "dockercfg"):
		return credential
	case listed(" pat cred creds salt pepper ", last):
		if variable || last != "pat" || before != "" {
			return possible
		}
		return suggestive
	case strings.HasSuffix(singular, "key") && name != "keys":
		return classifyKey(before+strings.TrimSuffix(singular, "key"), variable)
	case last == "auth" && before != "":
		return possible
	case last == "auth", name == "sig", endsWithAny(before+last, "basicauth", "amzsignature", "googsignature"):
		return suggestive
	}
	return harmless
}

func classifyKey(qualifier string, variable bool) sensitivity {
	switch {
	case endsWithAny(qualifier, "api", "access", "secret", "private", "priv", "account", "signing", "encryption", "master", "license",
		"client", "app", "application", "auth", "service", "role", "subscription", "shared", "admin", "hmac", "jwt", "deploy"):
		return credential
	case endsWithAny(qualifier, "public", "pub", "cache", "restore", "idempotency", "primary", "foreign", "partition", "sort", "gpg", "host"):
		return harmless
	case variable || qualifier == "":
		return suggestive
	}
	return harmless
}
