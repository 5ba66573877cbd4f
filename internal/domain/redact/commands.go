package redact

import "strings"

const longestCommand = 1024

// passwordFlag says how some programs take a password on their command line.
type passwordFlag struct {
	programs string
	// flags are separated by spaces. A short one may end a cluster, as in -su, and its value may be joined to it.
	flags string
	// separator, if set, stands between a user's name and the password.
	separator string
	// joinedOnly is for a flag that prompts when it stands alone.
	joinedOnly bool
}

func passwordFlags() []passwordFlag {
	return []passwordFlag{
		{programs: "curl", flags: "-u -U --user --proxy-user", separator: ":"},
		{programs: "http https xh", flags: "-a --auth", separator: ":"},
		{programs: "ssh-keygen", flags: "-N -P"},
		{programs: "lftp", flags: "-u", separator: ","},
		{programs: "nuget", flags: "-k -ApiKey"},
		{programs: "etcdctl", flags: "--user", separator: ":"},
		{programs: "skopeo podman buildah", flags: "--creds --src-creds --dest-creds", separator: ":"},
		{programs: "smbclient rpcclient", flags: "-U --user", separator: "%"},
		{programs: "mysql mysqldump mysqladmin mysqlimport mysqlcheck mariadb mariadb-dump 7z unrar", flags: "-p", joinedOnly: true},
		{programs: "sshpass login mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell twine unlock-keychain create-keychain", flags: "-p"},
		{programs: "sqlcmd bcp osql isql tsql mosquitto_pub mosquitto_sub ipmitool zip unzip", flags: "-P"},
		{programs: "redis-cli valkey-cli redis-benchmark", flags: "-a"},
		{programs: "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami", flags: "-w"},
	}
}

// commandTriggers find passwords by the program that they are given to.
func commandTriggers() []trigger {
	var list []trigger
	add := func(programs string, find func(text string, command []span) span) {
		for program := range strings.FieldsSeq(programs) {
			match := func(text string, at int) span { return find(text, readCommand(text, at, program)) }
			list = append(list, trigger{word: program + " ", match: match}, trigger{word: program + ".exe ", match: match})
		}
	}
	for _, flag := range passwordFlags() {
		add(flag.programs, flag.find)
	}
	add("sqlplus expdp impdp sqlldr rman", findOracleLogin)
	add("htpasswd add_user change_password", findLastArgument)
	add("ConvertTo-SecureString", findFirstArgument)
	add("echo printf", findPiped)
	return append(list, trigger{word: "<<<", match: matchHereString})
}

// readCommand returns the words of the command that begins at text[at], with their quotes, up to its end or a pipe.
func readCommand(text string, at int, program string) (words []span) {
	if !startsWord(text, at) {
		return nil
	}
	text = text[:min(len(text), at+longestCommand)]
	for {
		at = runEnd(text, at, isBlank)
		if rest := text[at:]; strings.HasPrefix(rest, "\\\n") || strings.HasPrefix(rest, "\\\r\n") {
			at += strings.IndexByte(rest, '\n') + 1
			continue
		}
		end := wordEnd(text, at)
		word := text[at:end]
		// Stopping where the program is named again keeps the scan linear.
		if word == "" || strings.IndexByte("|&;", word[0]) >= 0 || len(words) > 1 && word == program {
			return words
		}
		words = append(words, span{at, end})
		if strings.HasSuffix(word, ";") {
			return words
		}
		at = end
	}
}

// wordEnd returns where the shell word that begins at start ends. A quote that is not closed on its line is a plain byte.
func wordEnd(text string, start int) int {
	at := start
	for ; at < len(text) && text[at] > ' '; at++ {
		if quote := text[at]; quote == '"' || quote == '\'' {
			closing := runEnd(text, at+1, func(c byte) bool { return c != quote && c != '\n' })
			if closing < len(text) && text[closing] == quote {
				at = closing
			}
		}
	}
	return at
}

func (f passwordFlag) find(text string, command []span) span {
	for i := 1; i < len(command); i++ {
		word := command[i].in(text)
		valueAt, found := f.valueOffset(word)
		switch {
		case !found:
			if command[0].in(text) == "sshpass" && word[0] != '-' {
				return span{} // the flags from here on belong to the program that it runs
			}
			continue
		case valueAt < len(word):
			valueAt += command[i].start
		case f.joinedOnly || i+1 == len(command):
			continue
		default:
			i++
			valueAt = command[i].start
		}
		if secret := passwordAt(text, valueAt, f.separator); secret != (span{}) && !isPortMapping(secret.in(text)) {
			return secret
		}
	}
	return span{}
}

// valueOffset reports whether word is one of the flags, and where in it a value would begin.
func (f passwordFlag) valueOffset(word string) (int, bool) {
	const longestCluster = 6
	if word[0] != '-' {
		return 0, false
	}
	for flag := range strings.FieldsSeq(f.flags) {
		short := len(flag) == 2
		switch {
		case word == flag, short && strings.HasPrefix(word, flag) && !strings.HasPrefix(word, "-pass"):
			return len(flag), true
		case !short && strings.HasPrefix(word, flag+"="):
			return len(flag) + 1, true
		case short && f.separator != "":
			if at := strings.IndexByte(word, flag[1]); at > 0 && at <= longestCluster && all(word[1:at], isLetter) {
				return at + 1, true
			}
		}
	}
	return 0, false
}

// passwordAt takes the argument at text[at], or its part after separator, unless it is a placeholder or another flag.
func passwordAt(text string, at int, separator string) span {
	argument := readValue(text, at, 0)
	if separator != "" && argument.quoted && window(text, argument.end+1, 1) == separator { // "user":"password"
		argument = readValue(text, argument.end+2, 0)
	} else if separator != "" {
		user, _, found := strings.Cut(argument.in(text), separator)
		if !found || strings.HasPrefix(text[argument.start+len(user):], "://") {
			return span{}
		}
		argument.start += len(user) + len(separator)
		if !argument.quoted {
			argument = readValue(text, argument.start, 0)
		}
	}
	if secret := argument.in(text); isPlaceholder(secret) || secret[0] == '-' {
		return span{}
	}
	return argument.whole(text)
}

// isPortMapping recognises Docker's -p 3306:3306, which may follow the name of a database's image.
func isPortMapping(word string) bool {
	return strings.Contains(word, ":") && all(word, func(c byte) bool { return isDigit(c) || c == ':' || c == '.' })
}

// findOracleLogin takes the password of user/password@database.
func findOracleLogin(text string, command []span) span {
	for i := 1; i < len(command); i++ {
		if word := command[i].in(text); word[0] != '-' {
			return oraclePassword(text, command[i].start)
		}
	}
	return span{}
}

func oraclePassword(text string, at int) span {
	secret := passwordAt(text, at, "/")
	if database := strings.LastIndexByte(secret.in(text), '@'); database >= 0 {
		secret.end = secret.start + database
	}
	if isPlaceholder(secret.in(text)) {
		return span{}
	}
	return secret
}

func findFirstArgument(text string, command []span) span {
	for i := 1; i < len(command); i++ {
		if command[i].in(text)[0] != '-' {
			return passwordAt(text, command[i].start, "")
		}
	}
	return span{}
}

// findLastArgument is for programs that take a user's name and then the password.
func findLastArgument(text string, command []span) span {
	for i := len(command) - 1; i >= 2; i-- {
		if secret := passwordAt(text, command[i].start, ""); looksLikePassword(secret.in(text)) && command[i-1].in(text)[0] != '-' {
			return secret
		}
	}
	return span{}
}

// findPiped takes what is echoed to a program that reads a secret from its input.
func findPiped(text string, command []span) span {
	if len(command) < 2 {
		return span{}
	}
	echoed := command[len(command)-1]
	reader, piped := strings.CutPrefix(strings.TrimLeft(window(text, echoed.end, 2*sampleLength), " \t\r\n\\"), "|")
	reader, _, _ = strings.Cut(strings.ReplaceAll(reader, "\\\n", " "), "\n")
	switch {
	case !piped:
		return span{}
	case strings.Contains(reader, "chpasswd"):
		return passwordAt(text, echoed.start, ":")
	case readsSecret(reader):
		return passwordAt(text, echoed.start, "")
	}
	return span{}
}

func matchHereString(text string, at int) span {
	before := text[max(0, at-sampleLength):at]
	if !readsSecret(before[strings.LastIndexAny(before, "\n|;&<")+1:]) {
		return span{}
	}
	return passwordAt(text, runEnd(text, at+len("<<<"), isBlank), "")
}

func readsSecret(command string) bool {
	return containsAny(command, "password-stdin", "token-stdin", "--with-token", "--with-api-key", "--passphrase-fd", "passwd --stdin",
		"sudo -S", "kinit ", "secret create", "secret set", "secret put", "secrets create", "secrets versions add")
}
