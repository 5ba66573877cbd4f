//go:build eval

package hook

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/cairn/cairn/internal/client/turn"
)

func TestSampleTranscriptsReplayAsTheyImport(t *testing.T) {
	for folder, agents := range map[string][]string{
		"claude-code": {turn.ClaudeCode, turn.Codex, turn.Cursor, turn.Gemini},
		"codex":       {turn.Codex},
	} {
		files, _ := filepath.Glob(filepath.Join(os.Getenv("CAIRN_SHARED"), "samples", "transcripts", folder, "*", "*.jsonl"))
		if len(files) == 0 {
			t.Fatalf("no %s transcripts under $CAIRN_SHARED", folder)
		}
		for _, agent := range agents {
			turns := 0
			for _, file := range files {
				text, err := os.ReadFile(file)
				if err != nil {
					t.Fatal(err)
				}
				t.Run(filepath.Base(file), func(t *testing.T) { turns += compareWithImport(t, agent, string(text)) })
			}
			t.Logf("%d turns in %d %s transcripts, as %s's hooks", turns, len(files), folder, agent)
		}
	}
}
