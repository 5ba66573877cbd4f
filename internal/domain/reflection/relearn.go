package reflection

// RelearnRequest asks for a project's history to be read again by the built-in classifier.
type RelearnRequest struct {
	DryRun bool `json:"dry_run,omitempty" doc:"Say what would change, and change nothing"`
}

// Relearnt is what reading a project's history again changed, or would change.
type Relearnt struct {
	Turns     int              `json:"turns"`
	Gained    []RelearntMemory `json:"gained"`
	Rewritten []RelearntMemory `json:"rewritten"`
	Retired   []RelearntMemory `json:"retired"`
}

// RelearntMemory names a memory. Someone else's personal one has no id, and its title is withheld.
type RelearntMemory struct {
	ID       string `json:"id"`
	Title    string `json:"title"`
	NewTitle string `json:"new_title,omitempty" doc:"The title of the memory that supersedes it"`
}
