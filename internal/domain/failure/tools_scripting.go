package failure

func scriptingLanguageTools() []tool {
	return []tool{
		{
			name: "python",
			fatal: []string{
				"^Traceback (most recent call last)", "Fatal Python error", "ImportError: ", "ModuleNotFoundError: ",
				"NameError", "NotFoundError: ",
			},
			wrappers: []string{"returned non-zero exit status"},
			frames:   []string{`^File "`},
		},
		{
			name:        "pytest",
			failedTests: []string{"^FAILED "},
			errors:      []string{"^E "},
			wrappers:    []string{"= FAILURES =", "= ERRORS =", "ERROR: InvocationError", ": commands failed"},
			passes:      []string{" PASSED", "^XFAIL", " XFAIL", " SKIPPED", " skipped: "},
			tallies:     []string{"short test summary"},
		},
		{
			name:        "unittest",
			testReports: []string{"^FAIL: ", "^ERROR: test"},
			failedTests: []string{" ... FAIL$", " ... ERROR$"},
			wrappers:    []string{"^FAILED ("},
			tallies:     []string{"^Ran 9 test"},
		},
		{
			name:     "pip",
			fatal:    []string{"No matching distribution", "Could not find a version"},
			wrappers: []string{"error: subprocess-exited-with-error", "error: metadata-generation-failed"},
		},
		{
			name: "pylint",
			fatal: []string{
				".py:9:9: ", ":9:9: E", ":9:9: F", ":9:9: C", ":9:9: W9", ":9:0: E", ":9:0: C", ":9:0: W", ":9:0: R",
				"^Would reformat", "^would reformat",
			},
		},
		{
			name:     "ruby",
			fatal:    []string{"^rake aborted!", "LoadError", "Could not find gem"},
			errors:   []string{"Error)$"},
			wrappers: []string{"^(See full trace"},
			frames:   []string{"^from /"},
		},
		{
			name:        "rspec",
			causes:      []string{"^An error occurred while loading"},
			failedTests: []string{"FAILED (9"},
			errors:      []string{"^Failure/Error:", "^Failures:"},
			wrappers:    []string{"^rspec ./"},
			frames:      []string{"^# /", "^# ./"},
			tallies:     []string{"^9 examples, "},
		},
		{
			name:        "minitest",
			testReports: []string{"^Failure:$", "^Error:$", "^9) Failure:", "^9) Error:"},
		},
		{
			name:      "rubocop",
			fatal:     []string{".rb:9:9: "},
			summaries: []string{"9 offense"},
		},
		{
			name:     "phpunit",
			causes:   []string{"Parse error: "},
			fatal:    []string{"^Failed asserting ", "9 | ERROR | "},
			wrappers: []string{"^FAILURES!", "^ERRORS!"},
		},
		{
			name:   "composer",
			causes: []string{"^Problem 9$"},
		},
		{
			name:        "prove",
			testReports: []string{"Dubious, test returned", "^# Failed test"},
		},
		{
			name:   "elixir",
			causes: []string{"^** ("},
		},
		{
			name:        "testthat",
			testReports: []string{"^Failure in ", "^── Failure", "^── Error", "^── 9. Failure", "^── 9. Error"},
			fatal:       []string{"^Error in "},
		},
		{
			name:   "lua",
			errors: []string{"^stack traceback:", "^fail: "},
		},
		{
			name:  "emacs",
			fatal: []string{"Debugger entered--Lisp error"},
		},
		{
			name:        "pester",
			testReports: []string{"failed on line 9$"},
			failedTests: []string{"^[-] ", "^Failed: "},
			passes:      []string{"^[+] "},
		},
		{
			name:  "latex",
			fatal: []string{"^! LaTeX Error", "^! Undefined control"},
		},
	}
}
