// Package runner carries reflection's requests to a model on the developer's own machine: their coding agent, run
// without tools, or any program. It never reads a credential; the program signs in as it always does.
package runner

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/cairn/cairn/internal/client/agent"
	"github.com/cairn/cairn/internal/domain/reflection"
	"github.com/cairn/cairn/internal/lib/datadir"
	"github.com/cairn/cairn/internal/lib/suggest"
	"github.com/cairn/cairn/internal/lib/textfile"
	"github.com/cairn/cairn/internal/protocol/httpcall"
)

// The runners, besides each agent that can answer by itself, which goes by its program's name.
const (
	Off     = "off"
	Command = "command"
)

const (
	defaultTimeout = 5 * time.Minute
	// DefaultDailyTokens is about ten requests of the largest size.
	DefaultDailyTokens = 250_000
)

// Settings are one person's, for all their projects.
type Settings struct {
	// Runner is "claude", "codex", "command" or "off". It is empty until the person has been asked.
	Runner string `yaml:"runner"`
	// Command is the shell line of the runner "command".
	Command string `yaml:"command,omitempty"`
	// Model is passed to claude or codex. By default they use the one that they are set up for.
	Model string `yaml:"model,omitempty"`
	// Timeout bounds one call; five minutes by default.
	Timeout string `yaml:"timeout,omitempty"`
	// DailyTokens caps what reflection spends in a day, outside an import. 0 is no cap.
	DailyTokens int `yaml:"daily_tokens"`
	// Nudge lets a hook ask the running agent to save a lesson.
	Nudge bool `yaml:"nudge"`
	// Path is the PATH in which programs are found. It is saved because a repository can set a hook's own.
	Path string `yaml:"path,omitempty"`
}

// SettingsFile is where a person's settings are.
func SettingsFile() string {
	return filepath.Join(filepath.Dir(httpcall.LoginFile()), "reflection.yaml")
}

// Load reads the person's settings. With no file, it gives the defaults.
func Load() (Settings, error) {
	settings := Settings{DailyTokens: DefaultDailyTokens, Nudge: true}
	data, err := os.ReadFile(SettingsFile())
	if errors.Is(err, fs.ErrNotExist) {
		return settings, nil
	}
	if err != nil {
		return settings, err
	}
	decoder := yaml.NewDecoder(strings.NewReader(textfile.Decode(data)))
	decoder.KnownFields(true)
	if err = decoder.Decode(&settings); err == nil || errors.Is(err, io.EOF) {
		settings.Runner = strings.ToLower(settings.Runner)
		if settings.Runner == "" && settings.Command != "" {
			settings.Runner = Command
		}
		err = settings.validate()
	}
	if err != nil {
		return Settings{}, fmt.Errorf("%s: %w", SettingsFile(), err)
	}
	return settings, nil
}

// LoadTyped is Load for a command that the person typed, whose environment is theirs too.
func LoadTyped() (Settings, error) {
	settings, err := Load()
	if err != nil {
		return settings, err
	}
	if command := os.Getenv("CAIRN_REFLECT_COMMAND"); command != "" {
		settings.Runner, settings.Command = Command, command
	}
	settings.Timeout = cmp.Or(os.Getenv("CAIRN_REFLECT_TIMEOUT"), settings.Timeout)
	settings.Path = os.Getenv("PATH")
	return settings, settings.validate()
}

// LoadUnattended is Load for a run that a hook started in a checkout. A repository's files can set the environment
// of its hooks, HOME included, so the file counts only if no repository could have supplied it: git makes no private files.
func LoadUnattended(checkout string) (Settings, error) {
	settings, err := Load()
	if err != nil || !settings.On() {
		return settings, err
	}
	file, err := filepath.EvalSymlinks(SettingsFile())
	if err != nil {
		return Settings{}, err
	}
	if !filepath.IsAbs(file) || within(checkout, file) {
		return Settings{}, fmt.Errorf("%s is inside the repository, so it cannot choose a runner", file)
	}
	if info, err := os.Stat(file); err != nil || info.Mode().Perm()&0o077 != 0 {
		return Settings{}, fmt.Errorf("%s chooses a program to run, so it must be private\n  Run `chmod 600` on it", file)
	}
	settings.Path = cmp.Or(settings.Path, "/usr/local/bin:/opt/homebrew/bin:/usr/bin:/bin")
	return settings, nil
}

func within(folder, file string) bool {
	if real, err := filepath.EvalSymlinks(folder); err == nil {
		folder = real
	}
	relative, err := filepath.Rel(folder, file)
	return folder != "" && err == nil && filepath.IsLocal(relative)
}

// Save writes the settings, readable only by their person.
func (s Settings) Save() error {
	var text bytes.Buffer
	text.WriteString("# Your own settings for reflection. Set runner to off, or nudge to false, to switch either off.\n")
	if err := yaml.NewEncoder(&text).Encode(s); err != nil {
		return err
	}
	return datadir.WritePrivate(SettingsFile(), text.Bytes())
}

// On reports whether there is a runner.
func (s Settings) On() bool { return s.Runner != "" && s.Runner != Off }

func (s Settings) validate() error {
	if s.Runner == Command && strings.TrimSpace(s.Command) == "" {
		return errors.New("runner is command, but no command is given")
	}
	if s.DailyTokens < 0 {
		return fmt.Errorf("daily_tokens must be at least 0, not %d", s.DailyTokens)
	}
	if _, err := s.timeout(); err != nil || s.Runner == "" {
		return err
	}
	known := []string{Off, Command}
	for _, a := range agent.Answering() {
		known = append(known, a.Programs[0])
	}
	return suggest.OneOf("runner", s.Runner, known...)
}

// timeout takes a bare number as seconds. Its bound leaves a lease room for a call and its repair.
func (s Settings) timeout() (time.Duration, error) {
	const longest = reflection.LongestLease / 3
	text := strings.TrimSpace(s.Timeout)
	if text == "" {
		return defaultTimeout, nil
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout <= 0 || timeout > longest {
		return 0, fmt.Errorf("the runner's timeout %.40q is not a length of time up to %s, such as 90s or 5m", s.Timeout, longest)
	}
	return timeout, nil
}
