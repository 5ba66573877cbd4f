package api

import (
	"net/http"
	"time"

	"github.com/cairn/cairn/internal/domain/reflection"
)

// What learning has brought a project.
var (
	GetReport = Route[ReportQuery, Report]{
		ID: "get-report", Method: http.MethodGet, Path: "/report",
		Summary: "Sum up what learning brought, kept out and cost",
	}
)

// ReportQuery says how far back a report looks.
type ReportQuery struct {
	Days int `query:"days" default:"30" doc:"How far back to count, from 1 to 3650"`
}

// Report shows what learning brought a project, how much noise it kept out, and what it cost.
type Report struct {
	Since      time.Time                `json:"since" doc:"Everything is counted by its arrival, from this time on"`
	Turns      TurnCounts               `json:"turns"`
	Memories   MemoryCounts             `json:"memories"`
	Served     ServedCounts             `json:"served"`
	Model      ModelSpend               `json:"model"`
	Reflection reflection.ReflectionUse `json:"reflection"`
	Verdicts   VerdictCounts            `json:"verdicts"`
	// Each list holds the most frequent, twenty at most.
	Helped      []Recurrence `json:"helped" doc:"Memories that sessions were judged to have been helped by"`
	Noise       []Recurrence `json:"noise" doc:"Memories that were judged irrelevant as cues, or wrong, more often than they helped"`
	Recurrences []Recurrence `json:"recurrences" doc:"Failures that came back after their fix was known"`
	Restated    []Recurrence `json:"restated" doc:"Rules that a person had to state again, although a memory held them"`
	Unlearnt    []Unlearnt   `json:"unlearnt" doc:"Failures that several sessions or runs met, and that no memory covers"`
}

// TurnCounts says what became of the turns.
type TurnCounts struct {
	Seen    int         `json:"seen"`
	Kept    int         `json:"kept"`
	Skipped []SkipCount `json:"skipped"`
}

// SkipCount is how many turns were skipped for one reason.
type SkipCount struct {
	Reason      string `json:"reason"`
	Explanation string `json:"explanation"`
	Turns       int    `json:"turns"`
}

// MemoryCounts says where the memories that were created stand now.
type MemoryCounts struct {
	Created  int `json:"created"`
	Used     int `json:"used" doc:"Served at least once, which is a cost and no sign of benefit"`
	Withheld int `json:"withheld"`
	Retired  int `json:"retired" doc:"Superseded, stale or deleted"`
}

// ServedCounts says what agents were told.
type ServedCounts struct {
	Cues      int `json:"cues"`
	Briefings int `json:"briefings"`
	Guards    int `json:"guards" doc:"Commands that a guard stopped"`
	Notices   int `json:"notices" doc:"Memories recalled from a session that had been shown them"`
	Tokens    int `json:"tokens" doc:"Estimated tokens put before agents, in all of these"`
	Sessions  int `json:"sessions" doc:"Sessions that were told anything. A sub-agent counts with its coordinator"`
	// TokensASession leaves out what was told outside any session, such as a person's search.
	TokensASession int `json:"tokens_a_session"`
}

// ModelSpend is what the optional language model used.
type ModelSpend struct {
	Calls        int `json:"calls"`
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
}

// VerdictCounts says how memories turned out. Each counts once for each session that was shown it.
type VerdictCounts struct {
	Helped     int `json:"helped"`
	Unused     int `json:"unused" doc:"It fitted the work, and was not needed"`
	Irrelevant int `json:"irrelevant"`
	Wrong      int `json:"wrong"`
	Unjudged   int `json:"unjudged" doc:"Shown, with no verdict: nothing is known of whether it helped"`
	Likes      int `json:"likes"`
	Dislikes   int `json:"dislikes"`
}

// Recurrence is a memory, and how often the thing that its list is about happened.
type Recurrence struct {
	MemoryID string `json:"memory_id"`
	Title    string `json:"title"`
	Times    int    `json:"times" doc:"Sessions or runs"`
}

// Unlearnt is something that keeps happening, and that no memory covers.
type Unlearnt struct {
	What  string `json:"what" doc:"Empty if it happened only in other people's sessions, and history is not shared"`
	Times int    `json:"times" doc:"Sessions or runs"`
}
