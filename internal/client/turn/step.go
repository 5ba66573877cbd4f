package turn

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/cairn/cairn/internal/domain/failure"
	"github.com/cairn/cairn/internal/domain/typed"
	"github.com/cairn/cairn/internal/lib/clip"
)

const (
	maxCommand   = 2000
	maxStepFiles = 20
)

// Step is one tool call.
type Step struct {
	CallID   string   `json:"call_id,omitempty"`
	Tool     string   `json:"tool"`
	Command  string   `json:"command,omitempty"`
	Files    []string `json:"files,omitempty"`
	ExitCode *int     `json:"exit_code,omitempty"`
	Output   string   `json:"output,omitempty"`
}

// NewStep reads a tool's input in any agent's spelling. Files are named from root; those outside it are left out.
// Relative names are taken from dir.
func NewStep(callID, tool string, input gjson.Result, root, dir string) Step {
	if input.Type == gjson.String && strings.HasPrefix(input.Str, "{") {
		input = gjson.Parse(input.Str) // Codex and Cursor put JSON inside a string.
	}
	step := Step{CallID: clip.Middle(callID, 200), Tool: clip.Middle(tool, 200)}
	if step.Tool == "" {
		step.Tool = "unknown"
	}
	command := commandOf(input)
	names := patchedFiles(command)
	switch {
	case isShell(tool) && len(names) == 0:
		// Codex's hooks and transcripts name the shell differently, so every agent's has one name here.
		step.Tool, step.Command = "Bash", clip.Middle(typed.WithoutPrivate(command), maxCommand)
	case isShell(tool):
		step.Tool = "apply_patch"
	}
	for _, key := range [...]string{"file_path", "notebook_path", "absolute_path", "target_file", "path"} {
		if name := input.Get(key).Str; name != "" && (key != "path" || filepath.Ext(name) != "") {
			names = append(names, name)
		}
	}
	step.Files = within(names, root, dir)
	return step
}

// NewEdit is the step for a patch that is known only by its files.
func NewEdit(callID string, names []string, root, dir string) Step {
	return Step{CallID: clip.Middle(callID, 200), Tool: "apply_patch", Files: within(names, root, dir)}
}

func within(names []string, root, dir string) []string {
	var files []string
	for _, name := range names {
		if name, inside := relative(name, root, dir); inside && len(files) < maxStepFiles && !slices.Contains(files, name) {
			files = append(files, name)
		}
	}
	return files
}

// WithResult adds what the tool returned. Only a command's output and an error are kept, never a file's contents.
func (s Step) WithResult(output string, failed bool) Step {
	failed = failed || s.Tool == "apply_patch" && strings.HasPrefix(output, "apply_patch verification failed")
	output, code, known := cutExitCode(output, failed)
	switch {
	case known:
		s.ExitCode = &code
	case failed:
		s.ExitCode = new(1)
	case s.Command != "" && code == 0:
		s.ExitCode = new(0)
	}
	if s.Command != "" || s.Failed() {
		s.Output = failure.AroundError(strings.TrimSpace(typed.WithoutPrivate(output)))
	} else {
		s.ExitCode = nil
	}
	return s
}

// WithExit is WithResult for a command whose exit code is given apart from its output.
func (s Step) WithExit(output string, code int) Step {
	s.ExitCode, s.Output = &code, failure.AroundError(strings.TrimSpace(typed.WithoutPrivate(output)))
	return s
}

// After puts what a command printed earlier before its latest output.
func (s Step) After(earlier string) Step {
	s.Output = failure.AroundError(strings.TrimSpace(earlier + "\n" + s.Output))
	return s
}

// Failed reports whether the call is known to have failed.
func (s Step) Failed() bool { return s.ExitCode != nil && *s.ExitCode != 0 }

// Edits reports whether the call changed its files.
func (s Step) Edits() bool {
	tool := strings.ToLower(s.Tool)
	return !s.Failed() && (strings.Contains(tool, "edit") || strings.Contains(tool, "write") || strings.Contains(tool, "replace") || tool == "apply_patch" || tool == "delete")
}

func (s Step) interest() int {
	switch {
	case s.Failed():
		return 3
	case s.Edits():
		return 2
	case s.Command != "":
		return 1
	}
	return 0
}

func isShell(tool string) bool {
	switch strings.ToLower(tool) {
	case "bash", "shell", "powershell", "exec_command", "shell_command", "local_shell", "container.exec", "run_shell_command", "run_terminal_cmd":
		return true
	}
	return false
}

func commandOf(input gjson.Result) string {
	if input.Type == gjson.String {
		return input.Str
	}
	for _, key := range [...]string{"command", "cmd", "input", "patch"} {
		value := input.Get(key)
		if value.Type == gjson.String {
			return value.Str
		}
		var words []string
		for _, word := range value.Array() {
			words = append(words, word.String())
		}
		if len(words) == 3 && (words[1] == "-lc" || words[1] == "-c") {
			return words[2]
		} else if len(words) > 0 {
			return strings.Join(words, " ")
		}
	}
	return ""
}

func patchedFiles(patch string) []string {
	if !strings.Contains(patch, "*** Begin Patch") {
		return nil
	}
	var names []string
	for line := range strings.Lines(patch) {
		for _, prefix := range [...]string{"*** Update File: ", "*** Add File: ", "*** Delete File: ", "*** Move to: "} {
			if name, ok := strings.CutPrefix(line, prefix); ok {
				names = append(names, strings.TrimSpace(name))
			}
		}
	}
	return names
}

func relative(name, root, dir string) (string, bool) {
	const longestPath = 500
	if len(root) > 2 && root[1] == ':' { // A transcript written on Windows.
		unix := strings.NewReplacer(`\`, "/", root[:2], "")
		name, root, dir = unix.Replace(name), unix.Replace(root), unix.Replace(dir)
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	name, err := filepath.Rel(root, name)
	return strings.Clone(filepath.ToSlash(name)), err == nil && filepath.IsLocal(name) && name != "." && len(name) <= longestPath
}

// stillRunning stands for the exit code of a command that has not ended.
const stillRunning = -1

// cutExitCode removes the wrapping that each agent puts around a command's output.
func cutExitCode(output string, failed bool) (rest string, code int, known bool) {
	if strings.HasPrefix(output, `{"output":`) {
		if exit := gjson.Get(output, "metadata.exit_code"); exit.Exists() {
			return gjson.Get(output, "output").Str, int(exit.Int()), true
		}
	}
	if header, body, ok := strings.Cut(output, "\nOutput:"); ok && len(header) < 300 && strings.Contains(header, "Wall time") {
		if code, known = numberAfter(header, "Process exited with code "); !known {
			code, known = numberAfter(header, "Exit code: ")
		}
		if !known {
			code = stillRunning
		}
		return body, code, known
	}
	if first, body, _ := strings.Cut(strings.TrimPrefix(output, "Error: "), "\n"); failed && strings.HasPrefix(first, "Exit code ") {
		code, known = numberAfter(first, "Exit code ")
		return body, code, known
	}
	return output, 0, false
}

func numberAfter(text, label string) (int, bool) {
	_, rest, _ := strings.Cut(text, label)
	digits, _, _ := strings.Cut(rest, "\n")
	number, err := strconv.Atoi(strings.TrimSpace(digits))
	return number, err == nil
}
