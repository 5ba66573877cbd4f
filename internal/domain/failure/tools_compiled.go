package failure

func compiledLanguageTools() []tool {
	return []tool{
		{
			name:     "gobuild",
			causes:   []string{".go:9:9: ", "^panic: ", "^fatal error: ", "^WARNING: DATA RACE"},
			fatal:    []string{"cannot find package ", "no required module provides", "missing go.sum entry"},
			wrappers: []string{"^exit status 9"},
			frames:   []string{"^goroutine 9"},
		},
		{
			name:        "gotest",
			testReports: []string{"^--- FAIL: "},
			errors:      []string{"_test.go:9: "},
			wrappers:    []string{"^FAIL$", "[build failed]", "[setup failed]"},
			passes:      []string{"^ok ", "^PASS", "^--- PASS", "^--- SKIP", "^=== RUN", "^=== CONT", "^=== PAUSE"},
		},
		{
			name:        "ginkgo",
			testReports: []string{"^• [FAILED]", "^• Failure"},
			failedTests: []string{"^[FAIL]", "[FAILED]"},
			wrappers:    []string{"^FAIL! -- "},
		},
		{
			name:   "cargo",
			causes: []string{"^error[E"},
			fatal:  []string{"^Diff in "},
			wrappers: []string{
				"error: could not compile", "error: Could not compile", "error: aborting due to", "error: build failed",
			},
			passes: []string{"^Compiling ", "^= note: ", "^| "},
			frames: []string{"^9: 0x"},
		},
		{
			name:        "cargo-test",
			testReports: []string{" stdout ----$"},
			failedTests: []string{" FAILED$"},
			fatal:       []string{"panicked at "},
			wrappers:    []string{"^failures:$", "^test result: FAILED", "error: test failed", "error: test run failed"},
			passes:      []string{" ... ok$", "; 0 failed"},
		},
		{
			name: "gcc",
			causes: []string{
				":9: error", ":0: error", ":9: fatal error", ":9: Error", ":9: syntax error", "ERROR: AddressSanitizer",
			},
			fatal:  []string{"^Assertion failed", "Assertion `"},
			passes: []string{":9: note: "},
			frames: []string{"^#9 /"},
		},
		{
			name:     "ld",
			causes:   []string{"undefined reference to ", "^Undefined symbols for"},
			fatal:    []string{"error while loading shared libraries"},
			wrappers: []string{"ld returned 9 exit status", "linker command failed"},
		},
		{
			name:     "make",
			fatal:    []string{"configure: error: "},
			errors:   []string{"No rule to make target"},
			wrappers: []string{"make: *** [", "]: *** [", "recipe for target", "ninja: build stopped"},
			passes:   []string{"^checking ", "^Checking for ", "(ignored)$"},
		},
		{
			name:        "cmake",
			causes:      []string{"^CMake Error"},
			failedTests: []string{"***Failed", "***Exception", "***Timeout"},
			wrappers:    []string{"^Errors while running CTest", "% tests passed, 9 test"},
		},
		{
			name:        "googletest",
			testReports: []string{"^[ FAILED ] "},
			causes:      []string{":9: Failure$"},
			wrappers:    []string{", listed below:", "^FAILED TEST"},
			passes:      []string{"^[ OK ]", "^[ RUN ]"},
		},
		{
			name:   "jvm",
			fatal:  []string{"Exception in thread ", "OutOfMemoryError", "AssertionFailedError"},
			errors: []string{"Exception: ", "Exception$", "^Caused by: ", "expected:<", "expected: <"},
			frames: []string{"^at ", "^... 9 more"},
		},
		{
			name:        "maven",
			testReports: []string{"<<< FAILURE!$", "<<< ERROR!$"},
			causes:      []string{".java:[9,9] "},
			fatal:       []string{"Could not resolve dependencies"},
			errors:      []string{"[ERROR]", "^Failed tests:", "^Tests in error:"},
			wrappers: []string{
				"BUILD FAILURE", "^[ERROR]$", "[ERROR] -> [Help", "[ERROR] [Help", "[ERROR] To see the full",
				"[ERROR] Re-run Maven", "[ERROR] For more information", "[ERROR] After correcting", "[ERROR] mvn ",
				"[ERROR] Please refer to", "There are test failures", "COMPILATION ERROR", "Tests run: ",
			},
			passes:   []string{"Failures: 0, Errors: 0"},
			warnings: []string{"[INFO]", "[WARN"},
			certain:  []string{"BUILD FAILURE"},
		},
		{
			name:   "gradle",
			causes: []string{"^e: file:", "^e: /"},
			fatal:  []string{"^* What went wrong:"},
			errors: []string{"FAILURE: ", "^Execution failed for task "},
			wrappers: []string{
				"BUILD FAILED", "^FAILURE: Build ", "> Task :", " completed, 9 failed", "There were failing tests",
				"Compilation failed; see the compiler", "Compilation error. See log", "finished with non-zero exit value",
			},
		},
		{
			name:        "sbt",
			testReports: []string{"*** FAILED ***"},
			errors:      []string{"[error]"},
			wrappers:    []string{") Compilation failed$", "sbt.TestsFailedException"},
			warnings:    []string{"[warn"},
		},
		{
			name:     "dotnet-build",
			causes:   []string{"): error ", "): fatal error "},
			fatal:    []string{"proj : error ", "MSBUILD : error ", "CSC : error "},
			wrappers: []string{"^Build FAILED", "^9 Error(s)"},
			warnings: []string{"): warning ", " : warning "},
		},
		{
			name:        "dotnet-test",
			failedTests: []string{" [FAIL]$"},
			wrappers:    []string{"^Failed! - Failed: ", "^Test Run Failed", "^Test summary: ", "^Test run summary: Failed"},
			passes:      []string{"^Passed! - ", "^Passed "},
			tallies:     []string{"^Total tests: "},
		},
		{
			name:        "xcodebuild",
			causes:      []string{"Fatal error: "},
			failedTests: []string{"^✗ "},
			fatal:       []string{"could not find compatible versions"},
			errors:      []string{"❌"},
			wrappers:    []string{" build FAILED", "** TEST FAILED **"},
		},
	}
}
