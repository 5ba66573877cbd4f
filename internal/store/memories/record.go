// Package memories reads the memories table, which only the committer writes, and says who may see a row.
package memories

import (
	"crypto/sha256"
	"encoding/hex"
	"math"
	"strings"
	"time"

	"github.com/cairn/cairn/pkg/schema"
)

// Record is a row of the table. Its Memory holds the stored confidence and no derived figures: show it through View.
type Record struct {
	schema.Memory
	// Position orders rows by intake.
	Position int64
	// Author is the user who wrote the memory, or whose turn taught it. A personal memory is theirs alone.
	Author string

	ValidationMean float64
	SuccessCount   int
	// UseScore is what the uses so far add to quality. CountUse keeps it.
	UseScore        float64
	Likes, Dislikes int
	// Sightings counts the independent sessions and runs that are evidence.
	Sightings int

	// FormerConflicts are the memories that this one disagreed with when it was retired.
	FormerConflicts []string

	// LessonTime orders lessons: the event's time, or the moment of a person's entry.
	LessonTime time.Time
	// ConfirmedAt is when decay starts counting.
	ConfirmedAt time.Time
	// Corrects says that the lesson was stated as an amendment.
	Corrects bool
	MergeKey string
	// ContextBytes is how much of the end of Content only says where the lesson came up.
	ContextBytes int
	// Lapsed says that the memory was retired only because nothing confirmed it.
	Lapsed bool
	// ReflectionID names the reflection that wrote the memory, if one did.
	ReflectionID string
	// RuleFiles are the rule files that state the memory. Change them with SetRuleFiles.
	RuleFiles []string
	// StatusQuote is a session's own words within StatusReason.
	StatusQuote string
	// KeptDespite is what a check found gone before a reviewer kept the memory. The same finding does not retire it again.
	KeptDespite string
	// Unapproved is set, whatever the status, until a reviewer approves a memory that needs it. Such a memory has no file.
	Unapproved bool
	// TextHash is TextHash(Content) as of the last save.
	TextHash string

	// Vector is in the format of package vectors, and is current only if VectorModel is the model in use.
	Vector      []byte
	VectorModel string
	// Change is the project's counter at the row's last change. GlobalChange is the global one, if the row was ever global.
	Change, GlobalChange int64
	// Unwritten is set while the file lags behind the row.
	Unwritten bool
}

// CountSighting adds an independent witness, whose own lesson would have started at the given confidence.
func (r *Record) CountSighting(confidence float64, now time.Time) {
	r.Confidence = max(schema.Reinforced(r.CurrentConfidence(now)), confidence)
	r.ConfirmedAt = now
	r.Sightings++
	r.Tentative = false
}

// View returns the memory as it is shown now.
func (r *Record) View(now time.Time) schema.Memory {
	m := r.Memory
	m.Confidence, m.Quality = tidy(r.CurrentConfidence(now)), tidy(r.CurrentQuality(now))
	if r.ApplicationCount > 0 {
		m.SuccessRate = float64(r.SuccessCount) / float64(r.ApplicationCount)
	}
	return m
}

// tidy drops floating-point dust, so that 0.75 is not shown as 0.7499999999999999.
func tidy(score float64) float64 { return math.Round(score*1e12) / 1e12 }

// Guards reports whether the memory stops the commands that it names. Losing its verification ends that.
func (r *Record) Guards() bool { return r.Guard && r.HumanVerified }

// ViewFrom is View for a caller in a project. Another project's global memory comes without its evidence, which is that project's.
func (r *Record) ViewFrom(project string, now time.Time) schema.Memory {
	m := r.View(now)
	if r.Project != project {
		m.Evidence = []schema.Evidence{}
	}
	return m
}

// TextHash is equal for texts that differ only in spacing.
func TextHash(content string) string {
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(content), " ")))
	return hex.EncodeToString(sum[:16])
}
