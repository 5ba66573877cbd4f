package typed

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/lib/lazy"
)

var (
	// reproofs put the agent right wherever they stand in a clause.
	reproofs = phrases{
		"why did you", "why didnt you", "why are you", "why would you", "why have you", "why havent you", "why do you keep", "you forgot",
		"you missed", "you skipped", "you broke", "you ignored", "you should have", "you shouldve", "you shouldnt", "you should not",
		"you didnt", "you did not", "you keep", "youre not supposed", "you are not supposed", "you were supposed", "i told you", "i said",
		"i asked you", "i asked for", "i already told", "i didnt ask", "i did not ask", "how many times", "thats not how", "that is not how",
		"thats not what", "that is not what", "thats wrong", "that is wrong", "this is wrong", "thats incorrect", "thats not right",
		"not like that", "not that way", "please dont", "please do not", "please stop", "dont forget", "do not forget", "stop using",
		"stop doing", "we dont do", "we dont use", "we do not use", "we no longer", "next time", "wrong file", "wrong branch",
	}
	// objections do so when they open one.
	objections = phrases{
		"^dont", "^do not", "^stop", "^undo", "^revert that", "^revert this", "^revert it", "^wrong", "^actually we", "^actually use",
		"^not that", "^never do that",
	}
	// denials do so when they open the prompt.
	denials = phrases{"^no", "^nope", "^nah", "^again $", "^but again"}
	// reassurances only look like objections.
	reassurances = phrases{
		"^no need", "^no problem", "^no worries", "^no thanks", "^no rush", "^no idea", "^no more", "^no errors", "^no change",
		"^no changes", "^no luck", "^dont worry", "^dont know", "^dont mind", "^dont bother", "^stop the", "thats all", "thats fine",
	}
)

// Corrects reports whether a prompt reads as a person putting the agent right. It goes by the words alone: a session's
// first prompt has nothing to correct, however it reads.
func Corrects(reported string) bool {
	// A correction comes early. What a long prompt forbids further down is part of a new task.
	const opening = 6
	if !mayCorrect(Prompt(reported)) {
		return false
	}
	clauses := clausesOf(OwnWords(reported))
	clauses = clauses[:min(len(clauses), opening)]
	for i, clause := range clauses {
		if reassurances.in(clause) {
			continue
		}
		denies := i == 0 && denials.in(clause) && !slices.ContainsFunc(clauses, reassurances.in)
		prefers := i > 0 && phrases{"^not"}.in(clause) && phrases{"use"}.in(clauses[i-1])
		if denies || prefers || reproofs.in(clause) || objections.in(clause) {
			return true
		}
	}
	return false
}

// mayCorrect spares most prompts the regular expressions of OwnWords, which a hook would have to compile.
func mayCorrect(prompt string) bool {
	return slices.ContainsFunc(clausesOf(prompt[:min(len(prompt), ownBytes)]), func(clause words) bool {
		return reproofs.in(clause) || objections.in(clause) || denials.in(clause) || phrases{"^not"}.in(clause)
	})
}

var (
	// onlyMe settles it, whatever else is said.
	onlyMe = phrases{
		"just me", "only me", "only for me", "just for me", "for me only", "not the team", "not a team", "personal preference",
		"my own preference", "personally", "my preference",
	}
	// everyone makes a rule the team's, though it was met on the speaker's machine.
	everyone = phrases{
		"us to", "all of us", "whole team", "team rule", "we always", "we never", "for everyone", "for everybody", "for the team",
		"everyone must", "everyone should", "everyone has to", "everyone needs", "everybody must", "everybody should",
		"nobody may", "nobody should", "nobody must", "the team must", "the team should",
	}
	ownThings = []string{
		"laptop", "machine", "computer", "mac", "macbook", "pc", "desktop", "workstation", "box", "devbox", "vm", "setup", "shell",
		"terminal", "editor", "ide", "dotfiles", "home", "local", "checkout", "clone", "fork", "screen", "keyboard", "eyesight", "name",
		"timezone", "time zone", "native language", "first language", "english", "account", "email",
	}
	aboutMe = phrases{
		"this laptop", "this machine", "this computer", "answer me", "reply to me", "replies to me", "respond to me", "talk to me",
		"speak to me", "write to me", "call me", "address me", "things to me", "explain to me", "your replies", "your answers",
		"your responses", "your explanations", "^reply in", "^answer in", "^respond in", "always reply in",
		"always answer in", "always respond in", "im on", "i am on", "i dont have", "i do not have", "i cant read",
		"i cant see", "i have adhd", "i have dyslexia", "i have rsi", "i work on a", "i work from", "^i use",
	}
	// passingStates follow "I'm" without saying who the speaker is.
	passingStates = phrases{
		"sure", "not sure", "fine", "ok", "okay", "happy", "afraid", "sorry", "tired of", "sick of", "fed up", "done", "curious", "serious",
		"confused", "worried", "concerned", "against",
	}
)

// homeFolder is somebody's in particular, unlike a route or a placeholder.
var homeFolder = lazy.Regexp(`(?:^|[\s"'(=` + "`" + `])(?:/Users/|/home/|\w:\\Users\\)\pL`)

// Personal reports whether words are about their speaker or the speaker's machine, and so bind nobody else.
func Personal(text string) bool {
	all := wordsOf(text)
	if onlyMe.in(all) {
		return true
	}
	if everyone.in(all) {
		return false
	}
	ownThing := slices.ContainsFunc(ownThings, func(thing string) bool {
		return phrases{"my " + thing, "my own " + thing, "my work " + thing}.in(all)
	})
	return ownThing || homeFolder.Get().MatchString(text) || aboutMe.in(all) || slices.ContainsFunc(clausesOf(text), describesSpeaker)
}

// describesSpeaker is true of "I'm colour-blind", and false of "I'm adding a route".
func describesSpeaker(clause words) bool {
	for _, opening := range []string{" im ", " i am "} {
		if _, rest, found := strings.Cut(string(clause), opening); found {
			next, _, _ := strings.Cut(rest, " ")
			return !strings.HasSuffix(next, "ing") && !passingStates.in(clause)
		}
	}
	return false
}
