package lesson

// Judgement says what a memory did for a session that was shown it.
type Judgement string

// The judgements.
const (
	Helped Judgement = "helped"
	Wrong  Judgement = "wrong"
	// Unused is for a memory that fitted the work, and was not needed.
	Unused     Judgement = "unused"
	Irrelevant Judgement = "irrelevant"
)

// Verdict is the judgement on one memory in one session of Classified.UserID. A later one replaces it.
type Verdict struct {
	MemoryID  string    `json:"memory_id"`
	SessionID string    `json:"session_id"`
	Judgement Judgement `json:"judgement"`
}
