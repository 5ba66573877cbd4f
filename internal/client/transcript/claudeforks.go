package transcript

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Copied gives, by a record's uuid, the session that a fork copied the record from.
type Copied map[string]string

// Forks finds the records that Claude Code sessions have copied from one another. A copy keeps its uuid and its time under
// a new session id, and nothing in it names its source, so the transcripts beside it are compared. The zero value is ready.
type Forks struct {
	// openings holds the first message of each transcript, by folder.
	openings map[string][]opening
	// copies holds the answer for each transcript whose family has been compared.
	copies map[string]Copied
}

type opening struct {
	path, session, uuid string
	time                time.Time
	// isResumed marks a transcript that opens with a compaction, and so may have been forked from the middle of another.
	isResumed bool
}

// In gives the copied records of a transcript. A file that cannot be read has none.
func (f *Forks) In(path string) Copied {
	if copied, compared := f.copies[path]; compared {
		return copied
	}
	if f.openings == nil {
		f.openings, f.copies = map[string][]opening{}, map[string]Copied{}
	}
	dir := filepath.Dir(path)
	if _, listed := f.openings[dir]; !listed {
		f.openings[dir] = openingsIn(dir)
	}
	all := f.openings[dir]
	at := slices.IndexFunc(all, func(o opening) bool { return o.path == path })
	if at < 0 {
		return nil
	}
	family := slices.DeleteFunc(slices.Clone(all), func(o opening) bool {
		return o.uuid != all[at].uuid && (!all[at].isResumed || o.time.After(all[at].time) || !holds(o.path, all[at]))
	})
	if len(family) < 2 {
		return nil
	}
	for member, copied := range compare(family) {
		if member == path || !all[at].isResumed {
			f.copies[member] = copied
		}
	}
	return f.copies[path]
}

func openingsIn(dir string) []opening {
	const openingRecords = 100
	entries, _ := os.ReadDir(dir) // A folder that cannot be listed shows no forks.
	var found []opening
	for _, entry := range entries {
		if !entry.Type().IsRegular() || !IsTranscript(entry.Name()) {
			continue
		}
		path, count := filepath.Join(dir, entry.Name()), 0
		eachRecord(path, func(rec record) bool {
			count++
			if !isMessage(rec) {
				return count < openingRecords && !rec["payload"].Exists()
			}
			found = append(found, opening{
				path: path, session: strings.Clone(rec["sessionId"].Str), uuid: strings.Clone(rec["uuid"].Str),
				time: parseTime(rec["timestamp"].Str), isResumed: rec["isCompactSummary"].Bool(),
			})
			return false
		})
	}
	return found
}

func isMessage(rec record) bool {
	kind := rec["type"].Str
	return (kind == "user" || kind == "assistant") && rec["uuid"].Str != "" && !rec["isSidechain"].Bool()
}

// holds reports whether a transcript has the record that another opens with.
func holds(path string, o opening) (found bool) {
	eachRecord(path, func(rec record) bool {
		found = rec["uuid"].Str == o.uuid
		return !found
	})
	return found
}

// A member is one transcript of a family that shares some history.
type member struct {
	opening
	records []stamp
	// began is when the session most likely started.
	began time.Time
}

// A stamp identifies a record. Its time is part of it, because not every program's ids are unique.
type stamp struct {
	uuid string
	time int64
}

// compare gives each record to the earliest session that has it, and says by path what the others copied.
func compare(family []opening) map[string]Copied {
	members, holders := make([]member, len(family)), map[stamp]int{}
	for i, o := range family {
		members[i].opening = o
		eachRecord(o.path, func(rec record) bool {
			if uuid := rec["uuid"].Str; uuid != "" {
				s := stamp{strings.Clone(uuid), parseTime(rec["timestamp"].Str).UnixMilli()}
				members[i].records = append(members[i].records, s)
				holders[s]++
			}
			return len(members[i].records) < maxRemembered
		})
	}
	dateMembers(members, holders)
	slices.SortFunc(members, func(a, b member) int {
		return cmp.Or(a.time.Compare(b.time), a.began.Compare(b.began), cmp.Compare(len(a.records), len(b.records)), cmp.Compare(a.path, b.path))
	})
	copies, owners := map[string]Copied{}, map[stamp]string{}
	for _, m := range members {
		copies[m.path] = Copied{}
		for _, s := range m.records {
			if owner, taken := owners[s]; !taken {
				owners[s] = m.session
			} else if owner != m.session {
				copies[m.path][s.uuid] = owner
			}
		}
	}
	return copies
}

// dateMembers goes by when the files were made, if one was made as its first message was sent: then they have not been
// moved since. Otherwise a session is taken to have begun with its first record that no other has.
func dateMembers(members []member, holders map[stamp]int) {
	const atOnce = 5 * time.Minute
	inPlace := slices.ContainsFunc(members, func(m member) bool { return birthTime(m.path).Sub(m.time).Abs() < atOnce })
	for i, m := range members {
		if inPlace {
			members[i].began = birthTime(m.path)
		} else if own := slices.IndexFunc(m.records, func(s stamp) bool { return holders[s] == 1 }); own >= 0 {
			members[i].began = time.UnixMilli(m.records[own].time)
		}
	}
}
