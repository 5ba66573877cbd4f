// Package config holds the server's settings, and loads them from cairn.yaml and CAIRN_* variables.
package config

import (
	"maps"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/cairn/cairn/internal/lib/datadir"
)

// Settings are the server's settings. Each key is also a variable: llm.base_url is CAIRN_LLM_BASE_URL.
// A field tagged secret is masked when settings are shown.
type Settings struct {
	// DataDir holds the embedded servers' data, the admin token and, by default, the repositories.
	DataDir string `yaml:"data_dir"`
	// HTTP and NATS are the addresses to listen on; loopback by default. NATS is unused with NATSURL.
	HTTP string `yaml:"http"`
	NATS string `yaml:"nats"`
	TLS  TLS    `yaml:"tls"`
	// RateLimit is how many requests a second each token may make of a gateway over HTTP, and each project of a
	// retriever over NATS; 5,000 by default, and no limit at 0.
	RateLimit int `yaml:"rate_limit"`
	// DatabaseURL and NATSURL select outside servers in place of the embedded ones.
	DatabaseURL string `yaml:"database_url" secret:"true"`
	NATSURL     string `yaml:"nats_url" secret:"true"`
	// NATSAuth has the gateway check the tokens of an outside NATS server's connections.
	NATSAuth NATSAuth `yaml:"nats_auth"`
	// Monitor is the HOST:PORT for /metrics, /healthz and /readyz, which take no token. Empty, the default, serves none.
	Monitor string `yaml:"monitor"`
	// AdminToken fixes the administrator's token, for gateways that share no data folder. By default one is generated.
	AdminToken string `yaml:"admin_token" secret:"true"`
	// StreamMaxBytes bounds each stream; 2 GiB by default. A full work queue refuses new messages.
	StreamMaxBytes int64 `yaml:"stream_max_bytes"`
	// StreamReplicas is 1 by default, and 3 on a NATS cluster.
	StreamReplicas int `yaml:"stream_replicas"`

	// ReposDir holds the knowledge repositories; DataDir/repos by default.
	ReposDir string `yaml:"repos_dir"`
	// PushTimeout covers each git command of a push; 30 s by default.
	PushTimeout time.Duration `yaml:"push_timeout"`
	// PushMaxConsecutiveFailures suspends pushing; 5 by default.
	PushMaxConsecutiveFailures int `yaml:"push_max_consecutive_failures"`
	// FetchInterval is how often people's changes are looked for; 60 s by default.
	FetchInterval time.Duration `yaml:"fetch_interval"`

	// ModelDir is a local folder that holds the model; by default it is downloaded to the user's cache.
	ModelDir string `yaml:"model_dir"`
	// RetrieverMaxBytes bounds the memory that one retriever's indexes may take; 1 GiB by default.
	RetrieverMaxBytes int64 `yaml:"retriever_max_bytes"`
	// Embeddings replaces the built-in model when its BaseURL is set.
	Embeddings Embeddings `yaml:"embeddings"`
	// LLM adds a language model to the built-in classifier when its Provider is set.
	LLM LLM `yaml:"llm"`

	// DistillSchedule is a cron expression in UTC; "0 3 * * *" by default.
	DistillSchedule string `yaml:"distill_schedule"`
	// KVBackend holds the tiered store: "postgres" (the default) or "memory".
	KVBackend string `yaml:"kv_backend"`

	// LogLevels maps a service's name, or "default", to debug, info, warn or error.
	LogLevels LogLevels `yaml:"log_levels"`
	// LogFormat is "text" (the default) or "json".
	LogFormat string `yaml:"log_format"`
	UI        UI     `yaml:"ui"`

	// Project holds the values for every project that Projects does not override. Read them through For.
	Project `yaml:",inline"`
	// Projects holds whole settings for the projects that cairn.yaml names.
	Projects map[string]Project `yaml:"-"`

	// File is the cairn.yaml that was read, if any.
	File string `yaml:"-"`
	// lines holds the line of File that set each shared key, and that names each project.
	lines   map[string]int `yaml:"-"`
	changed *changed       `yaml:"-"`
}

// Project holds the settings that can be set for one project.
type Project struct {
	// Enabled off acknowledges and skips the project's events.
	Enabled bool `yaml:"enabled"`
	// RepoName is the repository's folder under ReposDir, or an absolute path. Empty means the project's name.
	RepoName string `yaml:"repo_name"`
	Remote   string `yaml:"remote" secret:"true"`
	// KBBaseDir is the folder in the repository that holds the memories; "knowledge" by default.
	KBBaseDir string `yaml:"kb_base_dir"`
	// FacetsHint gives the facets of memories that do not set them.
	FacetsHint map[string]string `yaml:"facets_hint"`
	// CommitEnabled off writes files with no git at all.
	CommitEnabled bool `yaml:"commit_enabled"`
	PushEnabled   bool `yaml:"push_enabled"`
	// ReviewMode is ReviewAfter (the default), ReviewBefore or ReviewPullRequest.
	ReviewMode string `yaml:"review_mode"`
	// Language is the one that reflection writes lessons in; "English" by default.
	Language string `yaml:"language"`
	// LocalRunners off keeps developers' own agents from being asked to reflect on the project's sessions.
	LocalRunners bool `yaml:"local_runners"`
	// ReflectionMaxTokens bounds a reflection's request; 24,000 by default. A longer session goes in parts.
	ReflectionMaxTokens int `yaml:"reflection_max_tokens"`
	// StorageMaxIterations bounds a model's replies to one request; 6 by default. Cairn asks for one repair at most.
	StorageMaxIterations  int  `yaml:"storage_max_iterations"`
	RetrievalEnabled      bool `yaml:"retrieval_enabled"`
	RetrievalNumResults   int  `yaml:"retrieval_num_results"`
	RetrievalCueCharLimit int  `yaml:"retrieval_cue_char_limit"`
	// LearnFromNarration off has the built-in classifier keep nothing that rests on an agent's word alone.
	LearnFromNarration bool `yaml:"learn_from_narration"`
	// IsolateAgentTypes keeps an extracted lesson to the type of agent that it came from.
	IsolateAgentTypes  bool `yaml:"isolate_agent_types"`
	SemanticRAGEnabled bool `yaml:"semantic_rag_enabled"`
	// HistoryDays is how long turns and logs are kept, from arrival; 90 by default.
	HistoryDays int `yaml:"history_days"`
	// RetrievalDays is how long it is known who was shown what. At 0, the default, it is a year, or HistoryDays if longer.
	RetrievalDays int `yaml:"retrieval_days"`
	// ArchiveAfterDays is how long a decayed memory may go unused before it is archived; 180 by default, and for ever at 0.
	ArchiveAfterDays int `yaml:"archive_after_days"`
	// HistoryVisibility is "author" (the default) or "project".
	HistoryVisibility string `yaml:"history_visibility"`
	MaxFacts          int    `yaml:"max_facts"`
	MaxTodos          int    `yaml:"max_todos"`
	RedactSecrets     bool   `yaml:"redact_secrets"`
	// ExtraSensitivePatterns are regular expressions to redact besides the known credential formats.
	ExtraSensitivePatterns []string `yaml:"extra_sensitive_patterns"`
	// DistillRules is a file of the team's own rules for the distiller, relative to cairn.yaml.
	DistillRules string `yaml:"distill_rules"`
	GitHub       GitHub `yaml:"github"`
}

// The values of review_mode.
const (
	// ReviewAfter serves what is learnt at once, and lists it for a reviewer.
	ReviewAfter = "after"
	// ReviewBefore serves nothing that no person entered until a reviewer approves it.
	ReviewBefore = "before"
	// ReviewPullRequest is ReviewBefore, with the proposals also on a branch of the knowledge repository.
	ReviewPullRequest = "pull_request"
)

// GitHub connects a project to its repository's workflow runs, and to its knowledge repository's pull requests.
type GitHub struct {
	// WebhookSecret signs the webhook. Without one, every delivery is refused.
	WebhookSecret string `yaml:"webhook_secret" secret:"true"`
	// Token reads jobs, logs, commits and pull requests. With ReviewPullRequest it also opens and updates one.
	Token string `yaml:"token" secret:"true"`
	// APIURL is https://api.github.com by default.
	APIURL string `yaml:"api_url"`
}

// NATSAuth describes an outside NATS server's auth callout.
type NATSAuth struct {
	// URL signs in to NATS's system account, which must also be the callout's.
	URL string `yaml:"url" secret:"true"`
	// IssuerSeed is the seed of the key that NATS names as the callout's issuer.
	IssuerSeed string `yaml:"issuer_seed" secret:"true"`
	// Account is the one that nats_url signs in to; "CAIRN" by default.
	Account string `yaml:"account"`
}

// Embeddings names an OpenAI-compatible embeddings endpoint.
type Embeddings struct {
	BaseURL string `yaml:"base_url"`
	Model   string `yaml:"model"`
	APIKey  string `yaml:"api_key" secret:"true"`
}

// LLM names the optional language model.
type LLM struct {
	// Provider is "openai" (or any compatible server) or "anthropic".
	Provider string `yaml:"provider"`
	Model    string `yaml:"model"`
	BaseURL  string `yaml:"base_url"`
	// APIKey defaults to the provider's own variable.
	APIKey string `yaml:"api_key" secret:"true"`
	// DailyTokenBudget is unlimited at 0.
	DailyTokenBudget int `yaml:"daily_token_budget"`
	// SendSteps lets the model read commands, their output and the names of edited files.
	SendSteps bool `yaml:"send_steps"`
}

// LeastReflectionTokens leaves a request some room beside its instructions.
const LeastReflectionTokens = 4000

// UI holds the dashboard's settings.
type UI struct {
	Enabled bool `yaml:"enabled"`
}

// LogLevels maps services to levels.
type LogLevels map[string]string

// UnmarshalYAML also accepts a bare level, which sets the default.
func (l *LogLevels) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*l = LogLevels{"default": node.Value}
		return nil
	}
	return node.Decode((*map[string]string)(l))
}

// Defaults returns the settings of a server with no configuration. ReposDir is filled by Load.
func Defaults() *Settings {
	return &Settings{
		DataDir: datadir.Default(), HTTP: "127.0.0.1:7700", NATS: "127.0.0.1:7722",
		RateLimit: 5000, StreamMaxBytes: 2 << 30, StreamReplicas: 1, RetrieverMaxBytes: 1 << 30, NATSAuth: NATSAuth{Account: "CAIRN"},
		PushTimeout: 30 * time.Second, PushMaxConsecutiveFailures: 5, FetchInterval: time.Minute,
		DistillSchedule: "0 3 * * *", KVBackend: "postgres",
		LogLevels: LogLevels{"default": "info"}, UI: UI{Enabled: true},
		Project: Project{
			Enabled: true, KBBaseDir: "knowledge", CommitEnabled: true, PushEnabled: true, StorageMaxIterations: 6,
			Language: "English", LocalRunners: true, ReflectionMaxTokens: 24000,
			RetrievalEnabled: true, RetrievalNumResults: 3, RetrievalCueCharLimit: 1000, SemanticRAGEnabled: true,
			LearnFromNarration: true, ArchiveAfterDays: 180,
			HistoryDays: 90, HistoryVisibility: "author", MaxFacts: 50, MaxTodos: 20, RedactSecrets: true,
			ReviewMode: ReviewAfter, GitHub: GitHub{APIURL: "https://api.github.com"},
		},
		Projects: map[string]Project{}, lines: map[string]int{}, changed: &changed{next: make(chan struct{})},
	}
}

func (p Project) clone() Project {
	p.FacetsHint = maps.Clone(p.FacetsHint)
	p.ExtraSensitivePatterns = slices.Clone(p.ExtraSensitivePatterns)
	return p
}
