package schema

// Silence is a reason why a memory was not served. More may be added.
type Silence string

// The reasons for a whole request.
const (
	SilenceOff       Silence = "switched_off"
	SilenceSmallTalk Silence = "small_talk"
	SilenceNoMatch   Silence = "no_match"
)

// The reasons for one memory.
const (
	SilenceBelowBar  Silence = "below_bar"
	SilenceAgentType Silence = "other_agent_type"
	SilenceFiltered  Silence = "filtered"
	SilenceRuleFile  Silence = "in_rule_file"
	SilenceWithheld  Silence = "withheld"
	SilenceStale     Silence = "stale"
	SilenceProposed  Silence = "proposed"
	SilenceTentative Silence = "tentative"
	SilenceRepeated  Silence = "already_told"
	SilenceCommon    Silence = "common_trigger"
	SilenceNoisy     Silence = "judged_noise"
	SilenceBudget    Silence = "budget_spent"
	SilenceLimit     Silence = "over_limit"
)

// Explanation says why a request for cues got no more than it did.
type Explanation struct {
	// Silence is set when there are no cues, and Detail then says the same in a sentence.
	Silence Silence `json:"silence,omitempty"`
	Detail  string  `json:"detail,omitempty"`
	// Nearest holds up to five memories that were not served, the nearest first.
	Nearest []NearMiss `json:"nearest"`
}

// NearMiss is a memory that was considered, and not served.
type NearMiss struct {
	MemoryID string `json:"memory_id"`
	Title    string `json:"title"`
	// Score had to reach Bar.
	Score   float64 `json:"score"`
	Bar     float64 `json:"bar"`
	Silence Silence `json:"silence"`
	Detail  string  `json:"detail"`
}
