package schema

import "time"

// LogFailure is something that went wrong in a log.
type LogFailure struct {
	// Signature is the same for the same failure in another run.
	Signature string `json:"signature"`
	Title     string `json:"title"`
	Excerpt   string `json:"excerpt"`
}

// DistillPass reports what one pass of the distiller did in a project, or in a dry run would do.
type DistillPass struct {
	StartedAt time.Time `json:"started_at"`
	DryRun    bool      `json:"dry_run"`
	// Read counts runs.
	Read int `json:"read"`
	// Created and Reinforced count sightings: a lesson that three runs teach is created once and reinforced twice.
	Created    int `json:"created"`
	Reinforced int `json:"reinforced"`
	// Updated counts the memories that were rewritten without new evidence, as when a known failure gains its fix.
	Updated int `json:"updated"`
	// Uses counts the served memories that runs spoke for or against.
	Uses int `json:"uses"`
	// Lessons lists the first 200 memories that the pass touched.
	Lessons []DistilledLesson `json:"lessons"`
}

// DistilledLesson is a memory that a pass touched.
type DistilledLesson struct {
	// Action is "created", "reinforced" or "updated".
	Action string `json:"action"`
	// MemoryID is empty for a memory that a dry run would create.
	MemoryID string `json:"memory_id"`
	Type     Type   `json:"type"`
	Title    string `json:"title"`
}

// FailureOverview is what a project's CI runs have shown.
type FailureOverview struct {
	// Failures and Flaky are ordered by how many runs they failed, then by the latest.
	Failures []RecurringFailure `json:"failures"`
	Flaky    []RecurringFailure `json:"flaky"`
	// Undistilled counts the runs that wait for the next pass.
	Undistilled int          `json:"undistilled"`
	LastPass    *DistillPass `json:"last_pass,omitempty"`
	NextPassAt  time.Time    `json:"next_pass_at"`
	// FetchErrors says why runs that GitHub announced have not been fetched yet.
	FetchErrors []string `json:"fetch_errors"`
}

// RecurringFailure is one failure across all the runs that had it.
type RecurringFailure struct {
	Signature string `json:"signature"`
	Title     string `json:"title"`
	// Test names the test that failed, if one did.
	Test string `json:"test,omitempty"`
	// Detail is the lines that stated it in its latest run.
	Detail string `json:"detail"`
	// Runs counts independent runs, and Flakes those of them whose commit also passed.
	Runs      int       `json:"runs"`
	Flakes    int       `json:"flakes"`
	Jobs      []string  `json:"jobs"`
	FirstSeen time.Time `json:"first_seen"`
	LastSeen  time.Time `json:"last_seen"`
	// Outcome is what became of its latest run: "open", "fixed" or "flaky".
	Outcome string `json:"outcome"`
	// Fix holds the commits of its latest fix. It is empty for a flaky failure.
	Fix      []Change `json:"fix"`
	MemoryID string   `json:"memory_id,omitempty"`
}

// Change is a commit.
type Change struct {
	Commit  string   `json:"commit"`
	Message string   `json:"message"`
	Files   []string `json:"files"`
}
