package score

import (
	"sync"

	"github.com/cairn/cairn/services/classifier/internal/prose"
)

// Signals are classes of phrase that speak for or against a lasting lesson. The fit decides what each class is worth,
// so a phrase that no training turn holds still counts as its fellows do. Refit after any change to this file.
type Signals = prose.Classes[signal]

type signal struct{}

// The signals.
const (
	Cause Signals = 1 << iota
	Diagnosis
	Consequence
	Surprise
	Inability
	Negation
	PastFault
	Need
	Restriction
	Universal
	Default
	Intent
	Behaviour
	Passive
	Condition
	Contrast
	Location
	Outside
	Fault
	Remedy
	Edit
	Status
	Offer
	Proposal
	Hedge
	Moment
	Now
	Self
	Reader
	Agreement
	Rule
	AsksWhy
	AsksChore
)

var signals = sync.OnceValue(func() *prose.Lexicon[signal] { return prose.NewLexicon(signalLists) })

var signalLists = []prose.List[signal]{
	{Class: Cause, Phrases: `because, since, due to, caused by, causing, causes, caused, the reason, that's why, which is why,
		this is why, is why, as a result, results in, resulting in, leads to, leading to, stems from, comes from, triggered by,
		hence, therefore`},
	{Class: Diagnosis, Phrases: `root cause, the cause, the bug was, the bug is, the issue was, the issue is, the problem was,
		the problem is, the culprit, turns out, turned out, underlying issue, real issue, actual issue, real problem,
		what was wrong, what happened, what's happening, was caused, is caused, happens because, happens when, happened because,
		failed because, fails because, failing because, the catch, the trick, found it, found the, the error was, the failure was,
		the gap, ^cause, ^bug, ^problem, ^issue, ^why, the mismatch, the key insight, key difference`},
	{Class: Consequence, Phrases: `<comma> so, — so, <comma> or the, ^so, which means, that means, this means, meaning,
		otherwise, or else, without it, without this, without that, would cause, would fail, would break, ends up`},
	{Class: Surprise, Phrases: `silently, actually, unexpectedly, surprisingly, despite, even though, even if, even when,
		regardless, no matter, accidentally, implicitly, quirk, gotcha, caveat, pitfall, footgun, beware, careful, subtle,
		known issue, known bug, limitation, false positive, workaround, non-deterministic, nondeterministic, race, deadlock,
		stale, mismatch, collide, collision, conflicts with, incompatible, leak, leaks, hang, hangs, case-sensitive,
		under the hood, internally`},
	{Class: Inability, Phrases: `doesn't support, does not support, not supported, unsupported, can't, cannot, couldn't,
		unable, doesn't allow, doesn't work, does not work, won't work, doesn't expose, doesn't have, has no, have no, there's no,
		there is no, no way, doesn't know, doesn't recognize, doesn't handle, doesn't respect, isn't available, not available,
		lacks, impossible`},
	{Class: Negation, Phrases: `doesn't, does not, don't, do not, isn't, is not, aren't, are not, won't, will not, never, not,
		nor, neither`},
	{Class: PastFault, Phrases: `didn't, did not, wasn't, weren't, was not, were not, was never, were never, was being,
		were being, was using, were using, was missing, was only, was still, was returning, was calling, previously, used to,
		was treated, was set`},
	{Class: Need, Phrases: `requires, require, required, must, needs to, need to, has to, have to, expects, assumes,
		depends on, relies on, mandatory, enforces, insists, needs a, needs the, needs <code>`},
	{Class: Restriction, Phrases: `only, only when, only if, unless, at most, at least, until, except, exactly, solely,
		limited to, not just`},
	{Class: Universal, Phrases: `always, never, every, any, whenever, each time, every time, everywhere, anything, nothing,
		at all`},
	{Class: Default, Phrases: `by default, defaults to, default is, the default, falls back, fall back, fallback,
		takes precedence, overrides, wins, precedence, priority, inherits, out of the box`},
	{Class: Intent, Phrases: `by design, intentionally, intentional, deliberately, deliberate, on purpose, convention,
		the rule, policy, invariant, contract, source of truth, canonical, trade-off, tradeoff, philosophy, principle,
		the standard, semantics, guarantee, guarantees`},
	{Class: Behaviour, Phrases: `returns, treats, ignores, rejects, throws, skips, reads, writes, sends, stores, uses, runs,
		fires, resolves, parses, strips, drops, caches, generates, creates, calls, sets, checks, emits, loads, expands, converts,
		maps, matches, triggers, accepts, allows, keeps, produces, reports, raises, panics, truncates, swallows, overwrites,
		deletes, removes, retries, blocks, picks, looks, walks, serves, renders, applies, provides, exposes, supports, handles,
		counts, takes, gets, prunes, encodes, decodes, escapes, evaluates, executes, waits, locks, closes, opens, starts, stops,
		fails, works, happens, means, controls`},
	{Class: Passive, Phrases: `is stored, are stored, is treated, are treated, is ignored, are ignored, is called, is set,
		is used, are used, is read, is written, is generated, are generated, is created, is derived, is computed, is resolved,
		is loaded, is cached, is sent, gets called, is skipped, is passed, is defined, is determined, is based, is keyed, is tied,
		is scoped`},
	{Class: Condition, Phrases: `^when, ^if, ^with, ^without, ^once, ^during, ^after, ^before, ^on, ^in, ^for, when a,
		when the, when no, if a, if no`},
	{Class: Contrast, Phrases: `but, however, whereas, while, instead of, rather than, unlike, versus, vs, not the, although,
		yet`},
	{Class: Location, Phrases: `lives in, live in, lives under, located in, defined in, stored in, stored under, stored at,
		is named, known as, entry point, belongs in, goes in, configured in, controlled by`},
	{Class: Outside, Phrases: `library, upstream, sdk, api, framework, runtime, browser, browsers, compiler, driver, server,
		protocol, spec, macos, linux, windows, docker, github, git, npm, node, python, postgres, sqlite, mysql, react, next.js,
		webpack, vite, safari, chrome, kubernetes, aws, terraform, gradle, cargo, bash, zsh, shell, nginx, cloudflare, vercel,
		tailwind, typescript, version, deprecated, linter, bundler, ci, os, kernel, http, tls, oauth`},
	{Class: Fault, Phrases: `error, errors, fail, fails, failed, failing, failure, broke, breaks, broken, crash, crashes,
		panic, wrong, incorrect, invalid, missing, empty, lost, corrupt, corrupted, timeout, rejected, undefined, null, nil,
		duplicate`},
	{Class: Remedy, Phrases: `the fix, ^fix, the solution, ^solution, fixed by, to fix, to avoid, to prevent, prevents,
		ensures, the right approach, the correct, right way, resolved by, solved by`},
	{Class: Edit, Phrases: `^added, ^updated, ^removed, ^changed, ^created, ^renamed, ^moved, ^replaced, ^implemented,
		^refactored, ^fixed, ^deleted, ^extracted, ^rewrote, ^simplified, ^switched, ^made, ^wired, ^bumped, ^dropped, ^reverted,
		^cleaned, ^kept, ^add, ^update, ^remove, ^create, ^new, i added, i updated, i removed, i changed, i've added,
		i've updated, i also, i made, i created, i fixed`},
	{Class: Status, Phrases: `tests pass, all tests, passes, passed, passing, committed, pushed, merged, ^done, is clean,
		are clean, all green, lint clean, ready to, ready for, working tree, succeeded, successfully, verified, ^ran, i ran,
		complete, completed, ✅, up to date, rebased, staged, uncommitted, no issues, <number> issues, <number> tests,
		<number> files, <hash>`},
	{Class: Offer, Phrases: `want me, would you, should i, shall i, let me know, do you want, if you want, if you'd like,
		i can, happy to, your call, which do you, you prefer, say the word, let me, i'll, i will, next step, next steps`},
	{Class: Proposal, Phrases: `i'd, i would, i recommend, i suggest, recommendation, we could, you could, could be, consider,
		option, options, alternatively, alternative, might want, worth, would be, proposal, proposed, suggestion, plan, todo,
		follow-up, nit, maybe`},
	{Class: Hedge, Phrases: `probably, likely, might, may be, perhaps, possibly, seems, appears, i think, i suspect, not sure,
		i believe, presumably, guess`},
	{Class: Moment, Phrases: `this branch, this pr, the pr, this commit, this change, this patch, the patch, the diff,
		your branch, this session, right now, currently, at the moment, so far, for now, today, just now, earlier, above, below,
		your machine, this run, the review, finding, findings`},
	{Class: Now, Phrases: `now, no longer, is now, are now`},
	{Class: Self, Phrases: `i, i'm, i've, my, me`},
	{Class: Reader, Phrases: `you, your, you're, you'll, you'd`},
	{Class: Agreement, Phrases: `you're right, good catch, good question, good point, great question, my mistake, i was wrong,
		^yes, ^no, ^right, ^correct, ^exactly`},
	{Class: Rule, Phrases: `we always, we never, we don't, we do not, we use, we prefer, should always, should never,
		should not, shouldn't, should be, make sure, from now on, going forward, in future, in this repo, in this project, ^never,
		^always, ^don't, ^do not, ^avoid, ^prefer, ^use, ^keep, we want, we decided, i prefer, remember, important, ^note,
		note that, keep in mind`},
	{Class: AsksWhy, Phrases: `why, how does, how do, how is, how are, what happens, what does, what is, what's the, explain,
		where does, where is, does it, does this, is it, is there, is that, difference, understand, wondering, investigate,
		figure out, debug`},
	{Class: AsksChore, Phrases: `commit, push, review, rebase, merge, pr, changelog, readme, draft, tweet, release, continue,
		summary, summarize, rename`},
}
