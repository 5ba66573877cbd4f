package failure

func javaScriptTools() []tool {
	return []tool{
		{
			name:   "node",
			fatal:  []string{"SyntaxError", "ReferenceError: ", "TypeError: ", "Cannot find module "},
			errors: []string{"Error]: ", "ECONNREFUSED", "ETIMEDOUT", "ECONNRESET", "EADDRINUSE", "ENOENT"},
		},
		{
			name:   "npm",
			causes: []string{"Could not resolve dependency:"},
			fatal:  []string{"No matching version"},
			errors: []string{"^npm ERR! ", "^npm error "},
			wrappers: []string{
				"ELIFECYCLE", "^npm ERR! errno", "^npm ERR! code ", "^npm error code ", "^npm ERR! Exit status",
				"^npm ERR! Failed at", "^npm ERR! This is ", "^npm ERR! A complete log", "^npm error A complete log",
				"^npm ERR! Test failed", "/_logs/", "^npm ERR! argv", "^npm ERR! node ", "^npm ERR! npm ", "^npm ERR! Linux",
				"^npm ERR!$", "^npm error$", "Lifecycle script `", "^npm error path ", "^npm ERR! path ",
				"^npm error workspace ", "^npm error location ", "^npm error command ", "^npm ERR! command ",
			},
		},
		{
			name:  "pnpm",
			fatal: []string{"ERR_PNPM_"},
			wrappers: []string{
				"Command failed with exit code 9.$", "ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL", "^Exit status 9",
				"^error Command failed.$",
			},
		},
		{
			name:     "turbo",
			wrappers: []string{" exited (9)$", "^ERROR run failed: "},
		},
		{
			name:        "bun",
			failedTests: []string{"^(fail) "},
			wrappers:    []string{" exited with code 9$"},
			passes:      []string{"^(pass) "},
			tallies:     []string{"^9 fail$", "^9 pass$", "^0 pass$"},
		},
		{
			name:     "tsc-pretty",
			causes:   []string{" - error TS9", "^error TS9"},
			wrappers: []string{"^Found 9 error"},
		},
		{
			name:     "eslint",
			causes:   []string{":9 error "},
			fatal:    []string{".js:9:9: ", ".ts:9:9: "},
			wrappers: []string{"^✖ 9 problem"},
			warnings: []string{":9 warning "},
		},
		{
			name:    "prettier",
			fatal:   []string{"^[warn] Code style issues"},
			certain: []string{"[warn] Code style issues"},
		},
		{
			name:   "nextjs",
			causes: []string{"^Failed to compile", "^Type error: ", "^Module not found: "},
			fatal:  []string{"^ERROR in "},
			passes: []string{"^> 9 | "},
		},
		{
			name:        "jest",
			testReports: []string{"^● "},
			failedTests: []string{"^✕ "},
			wrappers:    []string{"^● Console"},
			passes:      []string{"^✓", "^√"},
			tallies:     []string{"^Tests: ", "^Test Suites: "},
		},
		{
			name:        "vitest",
			failedTests: []string{"^FAIL ", "^× ", "^✘ "},
			tallies:     []string{"^Test Files 9"},
		},
		{
			name:        "mocha",
			testReports: []string{"^Test Failed"},
			fatal:       []string{"AssertionError"},
			passes:      []string{"^✔"},
			tallies:     []string{"^9 passing", "^0 passing", "^9 failing"},
		},
		{
			name:        "tap",
			testReports: []string{"^not ok 9"},
			failedTests: []string{"^✖ "},
			wrappers:    []string{"^✖ failing tests"},
			passes:      []string{"# TODO", "# SKIP"},
		},
		{
			name:  "markdownlint",
			fatal: []string{".md:9: ", ".md: 9: ", ".md:9 ", ".md:9:9 "},
		},
	}
}
