package report

import "github.com/cairn/cairn/internal/store/memories"

// coordinator is a retrieval's or match's session, without the sub-agent that may follow a slash.
const coordinator = `split_part(session_id, '/', 1)`

// What came in, and what it cost.
const (
	countOutcomes = `SELECT outcome, count(*) FROM history WHERE project = @project AND arrived_at >= @since
		GROUP BY outcome ORDER BY 2 DESC, 1`

	countMemories = `SELECT count(*), count(*) FILTER (WHERE u.times_used > 0), count(*) FILTER (WHERE m.status = 'withheld'),
			count(*) FILTER (WHERE m.status IN ('superseded', 'stale', 'deleted'))
		FROM memories m LEFT JOIN use_counts u ON u.memory_id = m.id
		WHERE m.project = @project AND m.created_at >= @since AND ` + memories.VisibleSQL

	countServed = `SELECT cues, briefings, guards, notices, tokens, sessions, session_tokens / greatest(sessions, 1) FROM (
		SELECT coalesce(sum(cardinality(memory_ids)) FILTER (WHERE kind NOT IN ('briefing', 'guard', 'notice')), 0) AS cues,
			count(*) FILTER (WHERE kind = 'briefing') AS briefings,
			count(*) FILTER (WHERE kind = 'guard') AS guards,
			coalesce(sum(cardinality(memory_ids)) FILTER (WHERE kind = 'notice'), 0) AS notices,
			coalesce(sum(tokens), 0) AS tokens,
			count(DISTINCT user_id || '/' || ` + coordinator + `) FILTER (WHERE session_id <> '') AS sessions,
			coalesce(sum(tokens) FILTER (WHERE session_id <> ''), 0) AS session_tokens
		FROM retrievals WHERE project = @project AND created_at >= @since AND cardinality(memory_ids) > 0) sums`

	sumSpend = `SELECT coalesce(sum(calls), 0)::bigint, coalesce(sum(input_tokens), 0)::bigint, coalesce(sum(output_tokens), 0)::bigint
		FROM llm_spend WHERE project = @project AND day >= (@since::timestamptz AT TIME ZONE 'UTC')::date`
)

// How it turned out.
const (
	recentVerdicts = ` FROM verdicts WHERE project = @project AND created_at >= @since`

	countVerdicts = `SELECT count(*) FILTER (WHERE judgement = 'helped'), count(*) FILTER (WHERE judgement = 'unused'),
		count(*) FILTER (WHERE judgement = 'irrelevant'), count(*) FILTER (WHERE judgement = 'wrong')` + recentVerdicts

	countUnjudged = `SELECT count(*) FROM (
		SELECT user_id, ` + coordinator + `, unnest(memory_ids) FROM retrievals
			WHERE project = @project AND created_at >= @since AND session_id <> '' AND kind <> 'notice'
		EXCEPT SELECT user_id, ` + coordinator + `, memory_id` + recentVerdicts + `) shown`

	countVotes = `SELECT count(*) FILTER (WHERE vote_type = 'like'), count(*) FILTER (WHERE vote_type = 'dislike')
		FROM votes WHERE project = @project AND created_at >= @since AND NOT ignored`

	// withTitles ends a query that begins by making counted (memory_id, times).
	withTitles = ` SELECT m.id, m.title, counted.times FROM counted JOIN memories m ON m.id = counted.memory_id
		WHERE ` + memories.VisibleSQL + ` ORDER BY 3 DESC, 2 LIMIT 20`

	listHelped = `WITH counted AS (SELECT memory_id, count(*) AS times` + recentVerdicts + ` AND judgement = 'helped' GROUP BY 1)` +
		withTitles

	// Most sessions do not need most of their briefing, so a memory is not called noise for that.
	isNoise   = `judgement = 'wrong' OR judgement = 'irrelevant' AND kind <> 'briefing'`
	listNoise = `WITH counted AS (SELECT memory_id, count(*) FILTER (WHERE ` + isNoise + `) AS times` + recentVerdicts + `
		GROUP BY 1 HAVING count(*) FILTER (WHERE ` + isNoise + `) > count(*) FILTER (WHERE judgement = 'helped'))` + withTitles
)

// What still recurs.
const (
	// A failure recurs when a session meets a memory's error trigger, or a command or a CI job fails after a memory held the fix
	// or the advice of a rule. A session that is seen in both ways counts once.
	listRecurrences = `WITH met AS (
			SELECT memory_id, ` + coordinator + ` AS witness FROM matches
				WHERE project = @project AND created_at >= @since AND kind = 'error'
			UNION SELECT m.id, f.witness FROM tool_failures f
				JOIN memories m ON m.project = f.project AND m.merge_key = @command_key || f.key
				WHERE f.project = @project AND f.arrived_at >= @since AND f.recurred
			UNION SELECT m.id, r.key FROM runs r
				JOIN memories m ON m.project = r.project AND m.merge_key = r.lesson_key AND m.merge_key <> ''
				WHERE r.project = @project AND r.arrived_at >= @since AND NOT r.passed AND m.created_at < r.arrived_at
				AND (r.rule <> 'null' OR EXISTS (SELECT FROM runs fixed
					WHERE fixed.project = @project AND fixed.lesson_key = r.lesson_key AND NOT fixed.passed
					AND fixed.fix NOT IN ('[]', 'null') AND fixed.time < r.time))
		), counted AS (SELECT memory_id, count(*) AS times FROM met GROUP BY 1)` + withTitles

	// A rule is stated again when later evidence for its memory quotes a prompt, or when the trail says so.
	listRestated = `WITH said AS (
			SELECT e.memory_id FROM evidence e JOIN memories stated ON stated.id = e.memory_id
			WHERE e.project = @project AND e.created_at >= @since AND e.created_at > stated.created_at
				AND e.session_id <> '' AND e.quote <> '' AND EXISTS (SELECT FROM history
					WHERE project = @project AND session_id = e.session_id AND strpos(prompt, left(e.quote, 40)) > 0)
			UNION ALL SELECT memory_id FROM audit WHERE project = @project AND action = 'restated' AND at >= @since
		), counted AS (SELECT memory_id, count(*) AS times FROM said GROUP BY 1)` + withTitles

	// A command's failure is as private as history, so its words are given only to someone who met it or may read others' turns.
	// A correction that a second session repeats becomes a memory at once, so those that have none are counted together.
	listUnlearnt = `SELECT what, times FROM (
			SELECT coalesce(min(left(command || ': ' || error, 300)) FILTER (WHERE @shared OR user_id = @user AND user_id <> ''), '')
				AS what, count(*) AS times
			FROM tool_failures f WHERE project = @project AND arrived_at >= @since
				AND NOT EXISTS (SELECT FROM memories m WHERE m.project = @project AND m.merge_key = @command_key || f.key AND m.merge_key <> '')
			GROUP BY key
			HAVING bool_and(NOT EXISTS (SELECT FROM matches WHERE project = @project AND user_id = f.user_id AND session_id = f.session_id
				AND kind = 'error' AND strpos(lower(array_to_string(f.signatures, ' ') || f.error), lower(trigger)) > 0))
			UNION ALL SELECT 'CI: ' || min(left(failures -> 0 ->> 'title', 300)), count(*)
			FROM runs r WHERE project = @project AND arrived_at >= @since AND NOT passed AND failures -> 0 ->> 'title' <> ''
			GROUP BY signature
			HAVING bool_and(NOT EXISTS (SELECT FROM memories m WHERE m.project = @project AND m.merge_key = r.lesson_key AND m.merge_key <> ''))
			UNION ALL SELECT 'sessions in which a person made a correction that no memory holds yet', count(DISTINCT session_id)
			FROM sightings WHERE project = @project AND arrived_at >= @since AND rule IN ('correction', 'reminder') AND key = ''
		) repeated WHERE times > 1 ORDER BY times DESC, what LIMIT 20`
)
