package schema

import "time"

// VoteType is a thumb up or down.
type VoteType string

// The types of vote.
const (
	VoteLike    VoteType = "like"
	VoteDislike VoteType = "dislike"
)

// NewVote is a person's opinion of a memory that was served. It replaces their earlier one.
type NewVote struct {
	// RetrievalID is by default the latest retrieval that served the memory to the voter.
	RetrievalID string `json:"retrieval_id,omitempty"`
	// MemoryID is an id, the start of one, or the memory's path.
	MemoryID string   `json:"memory_id"`
	VoteType VoteType `json:"vote_type"`
	Reason   string   `json:"reason,omitempty"`
	// IsGenerallyBad or RequestReview makes a dislike a report, which reviewers see.
	IsGenerallyBad bool `json:"is_generally_bad,omitempty"`
	RequestReview  bool `json:"request_review,omitempty"`
}

// Vote is a stored vote.
type Vote struct {
	VoteID         string   `json:"vote_id"`
	RetrievalID    string   `json:"retrieval_id"`
	MemoryID       string   `json:"memory_id"`
	VoteType       VoteType `json:"vote_type"`
	Reason         string   `json:"reason"`
	IsGenerallyBad bool     `json:"is_generally_bad"`
	RequestReview  bool     `json:"request_review"`
	// ConversationID is the session that was served the memory, and EventID the retrieval.
	ConversationID string `json:"conversation_id"`
	EventID        string `json:"event_id"`
	// FilePath is the memory's path.
	FilePath        string    `json:"rdc_file_path"`
	CreatedAt       time.Time `json:"created_at"`
	Ignored         bool      `json:"ignored"`
	UserID          string    `json:"user_id"`
	UserDisplayName string    `json:"user_display_name"`
	// Query is what the voter had asked. It is empty once that has expired or been purged.
	Query string `json:"query"`
	// MemoryTitle and the three fields below describe the memory as it is now. Reviewers are shown no report on one that is
	// personal or deleted, and a global one may belong to another project.
	MemoryTitle   string `json:"memory_title"`
	MemoryProject string `json:"memory_project"`
	MemoryScope   Scope  `json:"memory_scope"`
	MemoryStatus  Status `json:"memory_status"`
	// FileText is the memory's file. Only listings of reports give it.
	FileText string `json:"rdc_content,omitempty"`
}

// ReportPatch changes the fields that are set, in one's own dislike.
type ReportPatch struct {
	Reason         *string `json:"reason,omitempty"`
	IsGenerallyBad *bool   `json:"is_generally_bad,omitempty"`
	RequestReview  *bool   `json:"request_review,omitempty"`
}

// ReportCounts counts open reports. One that is both generally bad and asks for review is in all three figures.
type ReportCounts struct {
	UnhelpfulCount       int `json:"unhelpful_count"`
	ReviewRequestedCount int `json:"review_requested_count"`
	TotalFeedbackCount   int `json:"total_feedback_count"`
}

// ReportSummary counts a project's open reports, or only the caller's.
type ReportSummary struct {
	ReportCounts
	OwnReportsOnly bool `json:"own_reports_only"`
}

// ReportPage is one page of open reports, newest first. NextCursor is empty on the last.
type ReportPage struct {
	Entries        []Vote `json:"entries"`
	OwnReportsOnly bool   `json:"own_reports_only"`
	NextCursor     string `json:"next_cursor"`
}

// ReportedFile is a memory's file and its open reports.
type ReportedFile struct {
	MemoryID string `json:"memory_id"`
	FilePath string `json:"rdc_file_path"`
	FileText string `json:"rdc_content"`
	ReportCounts
	Entries []Vote `json:"entries"`
}

// PendingSummary counts the files with open reports, and those reports.
type PendingSummary struct {
	FileCount int `json:"file_count"`
	ReportCounts
}

// PendingReviews holds the most reported files, 200 at most, and counts them all.
type PendingReviews struct {
	Files []ReportedFile `json:"files"`
	PendingSummary
}
