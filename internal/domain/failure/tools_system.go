package failure

func systemTools() []tool {
	return []tool{
		{
			name:  "shell",
			fatal: []string{"command not found", "Segmentation fault", "No space left on device", "out of memory"},
			errors: []string{
				": not found$", "No such file or directory", "ermission denied", "9 Killed", "^Killed", "core dumped",
				"^Aborted",
			},
			passes: []string{"^$ ", "^+ ", "^++ ", "^echo "},
		},
		{
			name: "just",
			wrappers: []string{
				" with exit code 9$", "task: Failed to run task", " exited with status 9$", " exited with exit code 9",
			},
		},
		{
			name:  "git",
			fatal: []string{"^fatal: "},
			hints: []string{"^diff --git", "^@@ -9"},
		},
		{
			name:   "curl",
			errors: []string{"^curl: (", "Connection refused", "onnection timed out", "(HTTP 9)"},
		},
		{
			name:     "apt",
			fatal:    []string{"^E: "},
			passes:   []string{"^Unpacking ", "^Setting up ", "^Get:9"},
			warnings: []string{"^W: "},
		},
		{
			name:     "docker",
			wrappers: []string{"returned a non-zero code", "did not complete successfully: exit code"},
		},
		{
			name:     "terraform",
			fatal:    []string{"^│ Error: "},
			wrappers: []string{" exited with code 9.$"},
			warnings: []string{"^│ Warning: "},
		},
		{
			name:     "github-actions",
			fatal:    []string{"^::error"},
			wrappers: []string{"The operation was canceled"},
			passes: []string{
				"^##[command]", "^[command]", "^##[debug]", "^::debug::", "^##[warning]", "^##[notice]", "^##[group]",
			},
			verdicts: []string{"^Process completed with exit code", "^Error: Process completed with exit code"},
		},
		{
			name:     "travis",
			fatal:    []string{"No output has been received", "exceeded the maximum"},
			wrappers: []string{`^The command "`},
			passes:   []string{"^Done. Your build exited", "^Your build has been stopped"},
			verdicts: []string{`" exited with 9.`, `" exited with 0.`, `" failed and exited with 9`},
		},
		{
			name:     "other-ci",
			wrappers: []string{"Exited with code", "ERROR: Job failed"},
			verdicts: []string{
				"^Bash exited with", "^ERROR: Job failed", "^Exited with code", "^ERROR: script returned exit code",
			},
		},
		{
			name:  "any-program",
			fatal: []string{"^error: ", "^Error: ", "^ERROR: ", "^FATAL"},
			errors: []string{
				"Error: ", "error: ", "ERROR: ", "Error:$", "error:$", "^ERROR ", "^error ", "^Could not ", "^Unable to ",
				"^Cannot ", "^Can't ", "^Couldn't ", "^Failed to ", "^Fatal",
			},
			summaries: []string{
				"9 failed", "9 failing", "9 failure", "9 error", "9 problem", "Failures: 9", "Errors: 9", "Failed: 9",
				"Failed 9", "failures=9", "FAILED", "FAIL ", "ERROR", " failed$", " failed.$", " failed:", " failed with ",
				" failed!", "Timed out", "timed out", "^Please ",
			},
			hints: []string{
				" error ", " errors", "Error ", " failed", "Failed", " failure", "Failure", "annot ", "ould not ",
				"nable to ", "not found", "nvalid ", "denied", "xpected", "issing ", "ismatch", "does not ", "is not ",
				"Exception", "undefined", "nknown ", "Timeout", "not defined", "nrecognized",
			},
			passes: []string{"^Downloading ", "^Downloaded ", "^Installing ", "^Fetching ", ", 0 failed", "^//"},
			warnings: []string{
				"warning: ", "Warning: ", "WARNING", "WARN ", "^warning ", "Warning$", " INFO ", "DEBUG", "eprecat",
			},
			certain: []string{"^error: "},
		},
	}
}
