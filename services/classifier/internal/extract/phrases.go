package extract

import (
	"sync"

	"github.com/cairn/cairn/services/classifier/internal/prose"
	"github.com/cairn/cairn/services/classifier/internal/score"
)

// class is a set of the classes of phrase that this package's rules test for. They are not fitted: a change takes effect
// at once. Add a phrase only for its kind, and see that `make eval` still finds that its class matters.
type class = prose.Classes[phrase]

type phrase struct{}

const (
	// A person lays down a rule.
	decree   class = 1 << iota // says that it is one
	absolute                   // always or never
	practice                   // says what the team does
	order                      // is a rule only with standing
	standing                   // reaches beyond this task
	headsUp                    // is told in passing
	change                     // the team has gone from one thing to another
	naming
	we
	passing // binds this task alone
	report  // tells what happened

	// A matter is settled.
	verdict     // says so by itself
	restatement // says so in answer to a person's ruling
	assent
	commitment
	norm

	// What was said before no longer holds.
	amendment
	objection // a person's reply that goes against the agent
	apology   // the agent's answer to one
	retraction
	backward
	reaffirming
	supposing

	declaration // an agent labels a lesson

	// A sentence needs its conversation.
	dependent
	anchored
	pronoun
	filler
	aside
	errand
	fleeting
	supposed // what would be, or will be

	technology // a word of this class is its own tag
)

var phrases = sync.OnceValue(func() *prose.Lexicon[phrase] { return prose.NewLexicon(phraseLists) })

func phrasesIn(s score.Sentence) class { return phrases().Find(s.Words) }

func phrasesOf(text string) class { return phrases().Find(prose.Words(text)) }

var phraseLists = []prose.List[phrase]{
	{Class: decree, Phrases: `from now on, from here on, going forward, in future, ^next time, as a rule, the rule is, our rule, house rule,
		our convention, the convention is, by convention, our policy, the policy is, we decided, we've decided, we agreed,
		for future reference, ^remember that, ^remember :, ^remember <comma>, please remember, ^rule :, ^convention :, ^policy :,
		^decision :, ^correction :, is banned, are banned, ^in this repo, ^in this repository, ^in this project, ^in this codebase,
		^for this project`},
	{Class: absolute, Phrases: `^always, ^never, and never, but never, also never, and always, but always, also always, so never, so always,
		please always, please never, - never, - always, — never, — always, ; never, ; always, : never, : always, <comma> never,
		<comma> always, we always, we never, must always, must never, should always, should never, we must not, you must not, must only,
		don't ever, do not ever, to always, sure you always, sure we always, to never, always use, never use, always run, never run,
		only ever, ^only use, we only use, we only support`},
	{Class: practice, Phrases: `^we use, ^we prefer, ^i prefer, ^we avoid, ^we store, ^we require, ^we don't use, ^we do not use,
		^we don't allow, ^we don't support`},
	{Class: order, Phrases: `we use, we keep, we put, we write, we run, we name, we deploy, we follow, we pin, ^prefer, ^avoid, ^use, ^don't,
		^do not, ^run, ^keep, ^put, ^make sure, please use, must, is forbidden, are forbidden, not allowed, has to, have to, go in, goes in,
		<comma> run, <comma> use, <comma> also, <comma> update, <comma> make sure`},
	{Class: standing, Phrases: `in this repo, in this repository, in this project, in this codebase, in our codebase, for this project,
		on this team, around here, every time, each time, whenever, any time, ^all, ^every, all new, any new, every new, by default,
		before committing, before pushing, before you commit, before you push, before every, after every, ^when you, ^after you, ^before you`},
	{Class: headsUp, Phrases: `keep in mind, bear in mind, ^note that, ^fyi, ^heads up, ^heads-up, just so you know, you should know,
		^be aware, ^for the record, ^btw, ^by the way, ^reminder`},
	{Class: change, Phrases: `we no longer, we now use, we switched, we've switched, we have switched, we moved to, we moved off, we moved from,
		we've moved, we migrated, we've migrated, we dropped, we've dropped, we stopped using, we replaced, we've replaced, ^stop using`},
	{Class: naming, Phrases: `is called, are called, we call, is known as, stands for, is short for, lives in, live in, lives under,
		live under, belong in, belongs in`},
	{Class: we, Phrases: `we, we've, our`},
	{Class: passing, Phrases: `for now, this time, just this once, right now, for the moment, today, yet, this pr, this branch, this commit,
		this task, this change, this one, this session, never mind, nevermind, maybe, not sure, i wonder, i guess, wondering, what if,
		can you, could you, should we, can we, could we, i'll, i will, we'll, might`},
	{Class: report, Phrases: `never got, never saw, never had, never did, never seen, never heard, never ran, never used, never see,
		never get, always get, always see, always had, always thought, always fails, ^always the, ^always a, seems to, seems like, looks like,
		i noticed, i see, i saw, i got, i get, i was, i tried, is called twice, is called when, is called with, is called from,
		is called before, is called after, is called by, is called on, are called when, when we, if we, where we, how we, why we, do we,
		^consider, ^add, ^write`},

	{Class: verdict, Phrases: `^settled, ^decided, ^decision, ^agreed, ^amended rule, ^amended policy, ^amending, ^amendment, final decision`},
	{Class: restatement, Phrases: `^got it, ^understood, ^noted, ^final, recap, to summarize, to summarise, settled, decided, decision,
		agreed, amended, rule, policy, convention, contract`},
	{Class: assent, Phrases: `^yes, ^yep, ^yeah, ^ok, ^okay, ^good, ^great, ^perfect, ship it, sounds good, lgtm`},
	{Class: commitment, Phrases: `^exactly, ^agreed, ^correct, ^confirmed, ^right, that's right, that's correct, that's it, that's the one,
		go with that`},
	{Class: norm, Phrases: `must, should be, should always, should never, always, never, only, exactly, rule, policy, contract, convention,
		invariant, at most, at least, wins, takes precedence, standard, overrides, required, instead of, rather than`},

	{Class: amendment, Phrases: `amendment, amended, amending, supersedes, superseding, correction, no longer, anymore, any more,
		scratch that, changed our mind, changed my mind, change of plan, new rule, old rule, ^actually, outdated, out of date, obsolete,
		deprecated, is gone, are gone, was replaced, been replaced, was removed, been removed, was renamed, from now on, these days,
		in favour of, in favor of, ^update :`},
	{Class: objection, Phrases: `^no, ^nope, ^not, ^but, ^wait, ^hmm, ^instead, ^actually, <comma> not, instead, rather than, <comma> don't,
		<comma> do not, ^don't use, ^do not use, shouldn't, should not, wrong`},
	{Class: apology, Phrases: `you're right, you are right, you're absolutely right, ^sorry, apologies, i apologize, i apologise, my mistake,
		my bad, i should have, i shouldn't have`},
	{Class: retraction, Phrases: `i was wrong, i was mistaken, i was incorrect, i misdiagnosed, i misread, i got that wrong, i had that wrong,
		i stand corrected, i take that back, scratch that, ^correction, red herring, diagnosis was wrong, diagnosis was incorrect,
		explanation was wrong, analysis was wrong, theory was wrong, hypothesis was wrong, claim was wrong, earlier was wrong,
		ignore my earlier, wasn't the cause, was not the cause, isn't the cause, is not the cause, not the root cause, wasn't the problem,
		wasn't the issue`},
	{Class: backward, Phrases: `diagnosis, misdiagnosed, explanation, analysis, theory, hypothesis, root cause, the cause, red herring`},
	{Class: reaffirming, Phrases: `still, remains, stands, holds`},
	{Class: supposing, Phrases: `^if, if i was, unless i, in case, whether, not a red`},

	{Class: declaration, Phrases: `^gotcha :, ^gotchas :, ^lesson :, ^lessons :, ^lesson learned, ^lessons learned, ^lesson learnt,
		^lessons learnt, ^learning :, ^learnings :, ^key learning, ^key learnings, ^takeaway :, ^pitfall :, ^pitfalls :, ^convention :,
		^mistake :, ^important gotcha, ^one gotcha, ^the gotcha, ^the lesson, ^note for future, ^note for next time, ^for future reference,
		^for next time, ^worth remembering, ^remember :, ^i learned that, ^i learnt that, ^the convention is, ^the convention here,
		^in this repo, ^in this codebase, ^in this project`},

	{Class: dependent, Phrases: `^this, ^that, ^that's, ^these, ^those, ^it, ^it's, ^its, ^they, ^they're, ^their, ^both, ^so, ^but, ^and,
		^then, ^which, ^otherwise, ^instead, ^however, ^same, ^neither, ^either, ^other, ^another, ^therefore, ^thus, ^with this, ^with that,
		^without it, ^without this, ^without that, ^because of this, ^as a result, ^in that case, ^or, ^plus, ^the latter, ^the former,
		^meanwhile, ^there, ^the same, ^the other, ^the second, ^the first`},
	{Class: anchored, Phrases: `^this repo, ^this repository, ^this project, ^this codebase, ^this team, ^there is, ^there are, ^both <code>,
		^both <path>, ^it turns out, ^this is a known`},
	{Class: pronoun, Phrases: `it, them, they, those, these, there, instead`},
	{Class: filler, Phrases: `here's, here is, here are, summary, the following, as follows, changes made, key changes, what changed,
		good question, good catch, good point, you're right, apologies, sorry, thanks`},
	{Class: aside, Phrases: `before i, i need to, i checked, i looked, i haven't, i didn't, i don't see, i can't tell, i left, my earlier,
		my previous, your point, your question, you asked, you mentioned, as you said`},
	{Class: errand, Phrases: `^now, ^please, ^fix, ^add, ^update, ^implement, ^go ahead, ^let's, ^then, ^next, ^anyway, ^also`},
	{Class: fleeting, Phrases: `this sandbox, my sandbox, the sandbox blocks, this environment, this machine, your machine, your setup,
		your local, most likely cause, most likely explanation, presumably, would explain, my guess, my hypothesis, i suspect, if you have any,
		should now, should pass now, should work now, pre-existing, preexisting, unrelated to, not related to, my change, my changes, my fix,
		our change, our changes, this change, these changes, this pr, this branch, this commit, api error`},
	{Class: supposed, Phrases: `would, will, could, ^if, ^once, ^or, we'd, you'd, you'll, likely, today, currently`},

	{Class: technology, Phrases: `android, angular, ansible, aws, azure, babel, bash, bazel, biome, bun, cargo, celery, chrome, cloudflare,
		cmake, cobra, codex, css, cypress, deno, django, docker, drizzle, elasticsearch, electron, eslint, fastapi, firefox, flask, flutter,
		gcp, gemini, git, github, gitlab, golangci-lint, goreleaser, gradle, graphql, grpc, helm, homebrew, ios, java, jest, jwt, kafka,
		kotlin, kubernetes, linux, macos, maven, mongodb, mysql, nats, nginx, node, npm, numpy, oauth, pandas, playwright, pnpm, postgres,
		prettier, prisma, protobuf, pytest, python, pytorch, rabbitmq, rails, react, redis, ruby, rust, safari, sentry, sqlite, ssh, stripe,
		supabase, svelte, tailwind, terraform, tls, turbopack, typeorm, typescript, vercel, vite, vitest, vue, webpack, windows, yaml, yarn,
		zsh, flaky`},
}
