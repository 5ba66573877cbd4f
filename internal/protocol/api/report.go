package api

import (
	"net/http"
	"time"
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
	Since    time.Time    `json:"since" doc:"Everything is counted by its arrival, from this time on"`
	Turns    TurnCounts   `json:"turns"`
	Memories MemoryCounts `json:"memories"`
	Served   ServedCounts `json:"served"`
	Model    ModelSpend   `json:"model"`
	// Recurrences holds the most frequent, twenty at most.
	Recurrences []Recurrence `json:"recurrences" doc:"Failures that came back after their fix was known"`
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
	Used     int `json:"used" doc:"Served at least once"`
	Withheld int `json:"withheld"`
	Retired  int `json:"retired" doc:"Superseded, stale or deleted"`
}

// ServedCounts says what agents were told.
type ServedCounts struct {
	Cues      int `json:"cues"`
	Briefings int `json:"briefings"`
	Tokens    int `json:"tokens" doc:"Estimated tokens put before agents, in cues and briefings"`
}

// ModelSpend is what the optional language model used.
type ModelSpend struct {
	Calls        int `json:"calls"`
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
}

// Recurrence is a failure that was met again although a memory held its fix.
type Recurrence struct {
	MemoryID string `json:"memory_id"`
	Title    string `json:"title"`
	Times    int    `json:"times" doc:"Sessions or runs that met it again"`
}
