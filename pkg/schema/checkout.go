package schema

// RuleFileFacet names the rule files that state a memory, separated by ", ". An agent that reads one is not served it.
const RuleFileFacet = "rule_file"

// Rule is one rule from a rule file or a note.
type Rule struct {
	// File is the path of its file from the repository's root.
	File string `json:"file" minLength:"1" maxLength:"1000"`
	// Key identifies the rule, so that importing it again changes nothing.
	Key         string   `json:"key" minLength:"1" maxLength:"200"`
	Type        Type     `json:"type"`
	Category    string   `json:"category"`
	Title       string   `json:"title"`
	Content     string   `json:"content"`
	CodeExample string   `json:"code_example,omitempty"`
	Paths       []string `json:"paths,omitempty" doc:"Globs of the files that call it up"`
	// AlsoIn lists other files that hold the same rule.
	AlsoIn []string `json:"also_in,omitempty" maxItems:"20"`
	// Scope is project unless it is given.
	Scope Scope `json:"scope,omitempty"`
	// Basis is stated unless it is given. A note that an agent wrote is claimed.
	Basis Basis `json:"basis,omitempty"`
	// Retired, if set, is why the rule is not in force. It is then stored, but never served.
	Retired string `json:"retired,omitempty" maxLength:"500"`
	// Replaces gives the ids of imported memories that are earlier versions of the rule. They are superseded.
	// If a person has verified or deleted one of them, the rule is not stored.
	Replaces []string `json:"replaces,omitempty" maxItems:"100"`
}

// RuleImport is a batch of rules.
type RuleImport struct {
	Rules []Rule `json:"rules" maxItems:"100"`
	// Retire gives, by id, why each of these imported memories is no longer to be served.
	Retire map[string]string `json:"retire,omitempty" maxProperties:"100"`
}

// RuleImportReply counts what became of a batch of rules.
type RuleImportReply struct {
	Created int `json:"created"`
	// Known counts rules that were stored before, deleted ones included.
	Known int `json:"known"`
	// Withheld counts new rules that await review, because they read like an attempt to misdirect an agent.
	Withheld int `json:"withheld"`
	// Updated counts rules that took the place of an earlier version.
	Updated int `json:"updated,omitempty"`
	// Retired counts memories that are no longer served, and rules that were never in force.
	Retired int `json:"retired,omitempty"`
	// AwaitsReview says that the project's review_mode holds these changes until a reviewer approves them.
	AwaitsReview bool `json:"awaits_review,omitempty"`
}

// Finding is what a checkout of the default branch showed about one memory.
type Finding struct {
	ID string `json:"id"`
	// Revision is the revision that was checked. A memory that has changed since is left alone.
	Revision int `json:"revision"`
	// Gone says what no longer exists, and makes the memory stale. Empty says that what it names is there.
	Gone string `json:"gone,omitempty" maxLength:"2000"`
	// Changed says that the code it names has changed since it was learnt, so finding that code does not hold off its decay.
	Changed bool `json:"changed,omitempty"`
	// Renames maps the memory's old file names to their new ones.
	Renames map[string]string `json:"renames,omitempty"`
	// RuleFiles are the rule files that now state the memory.
	RuleFiles []string `json:"rule_files,omitempty" maxItems:"20"`
}

// CheckReport is a batch of findings at one commit.
type CheckReport struct {
	Commit   string    `json:"commit" maxLength:"64"`
	Findings []Finding `json:"findings" maxItems:"200"`
}

// CheckReply lists the ids of the memories that were left alone, because they changed after they were checked.
type CheckReply struct {
	Skipped []string `json:"skipped"`
	// AwaitsReview says that the project's review_mode holds the changes until a reviewer approves them.
	AwaitsReview bool `json:"awaits_review,omitempty"`
}
