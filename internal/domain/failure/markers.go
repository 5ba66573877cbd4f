package failure

// How much a line looks like the cause of a failure.
const (
	weightHint    = 2  // a word that failures use
	weightSummary = 4  // says that something failed, but not why
	weightError   = 6  // an error message
	weightReport  = 8  // an error that usually ends a run, or a test listed as failed
	weightCause   = 10 // a compiler's diagnostic, or the start of a failed test's report
)

// trait is something that a marker says about its line besides its weight.
type trait uint8

const (
	harmless  trait = 1 << iota // a pass, an echoed command or a stack frame, whatever words it holds
	warning                     // harmless unless it is also definite
	definite                    // certainly reports an error
	aftermath                   // a wrapper passing on a failure that was reported above it
	opensTest                   // names a failed test, whose message follows
	frame                       // a line of a stack trace
	tally                       // counts the tests of a run
	endsStep                    // a CI system's verdict on a command
)

// markerGroup lists phrases that mean the same. In a phrase, "^" and "$" are the ends of the line, "9" is any number
// that does not start with 0, and a space is any run of blanks.
type markerGroup struct {
	mark    mark
	markers []string
}

func markers() []markerGroup {
	return append(causeMarkers(), append(symptomMarkers(), noiseMarkers()...)...)
}

func causeMarkers() []markerGroup {
	return []markerGroup{
		{mark{weightCause, opensTest | definite}, []string{
			"^--- FAIL: ", "^FAIL: ", "^ERROR: test", "^● ", " stdout ----$", "<<< FAILURE!$", "<<< ERROR!$", "^not ok 9",
			"^• [FAILED]", "^• Failure", "^Failure:$", "^Error:$", "failed on line 9$", "Dubious, test returned", "^9) Failure:", "^9) Error:", "^# Failed test", "^[ FAILED ] ",
			"*** FAILED ***", "^Failure in ", "^Test Failed", "^── Failure", "^── Error", "^── 9. Failure", "^── 9. Error",
		}},
		{mark{weightCause, definite}, []string{
			":9: error", ":0: error", ":9: fatal error", ":9: Error", "): error ", "): fatal error ", " - error TS9", "^error TS9", "^error[E",
			":9 error ", ":9: Failure$", ".java:[9,9] ", ".go:9:9: ", "^e: file:", "^e: /", "undefined reference to ",
			"^Undefined symbols for", "^panic: ", "^fatal error: ", "Fatal error: ", "Parse error: ", "^** (", "^CMake Error",
			"^Failed to compile", "^Type error: ", "^Module not found: ", "ERROR: AddressSanitizer",
			"^WARNING: DATA RACE", "^Problem 9$", "^An error occurred while loading", ":9: syntax error", "Could not resolve dependency:",
		}},
		{mark{weightReport, opensTest}, []string{
			"^FAILED ", " FAILED$", "^FAIL ", "^✗ ", "^✘ ", "^✕ ", "^× ", "^✖ ", "^[FAIL]", "[FAILED]", "^[-] ", "^(fail) ", "^Failed: ",
			"FAILED (9", "***Failed", "***Exception", "***Timeout", " ... FAIL$", " ... ERROR$",
		}},
		{mark{weightReport, 0}, []string{
			"^Traceback (most recent call last)", "^* What went wrong:", "Fatal Python error", "Debugger entered--Lisp error", "^rake aborted!", "command not found",
			"panicked at ", "^error: ", "^fatal: ", "^Error: ", "^ERROR: ", "^E: ", "^FATAL",
			"AssertionError", "AssertionFailedError", "SyntaxError", "ImportError: ", "ModuleNotFoundError: ", "ReferenceError: ",
			"TypeError: ", "NameError", "LoadError", "NotFoundError: ", "Exception in thread ", "Segmentation fault", "configure: error: ",
			".py:9:9: ", ".rb:9:9: ", ".js:9:9: ", ".ts:9:9: ", ".md:9: ", ".md: 9: ", ".md:9 ", ".md:9:9 ", ":9:9: E", ":9:9: F", ":9:9: C", ":9:9: W9", ":9:0: E", ":9:0: C", ":9:0: W", ":9:0: R",
			"9 | ERROR | ",
			"error while loading shared libraries", "^Error in ", "^ERROR in ", "Could not resolve dependencies", "could not find compatible versions",
			"No matching distribution", "Could not find a version", "Could not find gem", "ERR_PNPM_", "No matching version",
			"Cannot find module ", "cannot find package ", "no required module provides", "missing go.sum entry", "^! LaTeX Error", "^! Undefined control",
			"^Assertion failed", "Assertion `", "^Failed asserting ", "^::error", "No output has been received", "exceeded the maximum",
			"No space left on device", "out of memory", "OutOfMemoryError", "^Diff in ", "^Would reformat", "^would reformat", "^[warn] Code style issues",
		}},
		{mark{weightError, 0}, []string{
			"Error: ", "Exception: ", "Exception$", "Error)$", "error: ", "ERROR: ", "Error:$", "error:$", "Error]: ", "[ERROR]", "[error]", "^ERROR ", "^error ", "^E ",
			"^npm ERR! ", "^npm error ", ": not found$", "No such file or directory", "ermission denied",
			"No rule to make target", "^Caused by: ", "^stack traceback:", "^Could not ", "^Unable to ", "^Cannot ", "^Can't ", "^Couldn't ", "^Failed to ", "^Fatal",
			"^curl: (", "Connection refused", "onnection timed out", "ECONNREFUSED", "ETIMEDOUT", "ECONNRESET", "EADDRINUSE", "ENOENT", "(HTTP 9)", "9 Killed", "^Killed",
			"core dumped", "_test.go:9: ", "FAILURE: ", "^Failure/Error:", "^Failures:", "^Failed tests:", "^Tests in error:", "expected:<", "expected: <", "^fail: ", "❌", "^Aborted",
		}},
	}
}

func symptomMarkers() []markerGroup {
	return []markerGroup{
		{mark{weightSummary, aftermath}, []string{
			"make: *** [", "]: *** [", "recipe for target", "BUILD FAILED", "BUILD FAILURE", "^FAILURE: Build ", "^FAIL$", "^FAILED (", "^FAILURES!", "^ERRORS!",
			"= FAILURES =", "= ERRORS =", "^failures:$", "^test result: FAILED", "error: could not compile", "error: Could not compile", "error: aborting due to",
			"error: test failed", "error: build failed", "error: test run failed", "ld returned 9 exit status", "^exit status 9", "ELIFECYCLE", "Command failed with exit code 9.$",
			"^npm ERR! errno", "^npm ERR! code ", "^npm error code ", "^npm ERR! Exit status", "^npm ERR! Failed at", "^npm ERR! This is ", "^npm ERR! A complete log", "^npm error A complete log",
			"^npm ERR! Test failed", "/_logs/", "^npm ERR! argv", "^npm ERR! node ", "^npm ERR! npm ", "^npm ERR! Linux", "^npm ERR!$", "[build failed]", "[setup failed]", "ERROR: InvocationError", ": commands failed",
			"ninja: build stopped", "^[ERROR]$", "[ERROR] -> [Help", "[ERROR] [Help", "[ERROR] To see the full", "[ERROR] Re-run Maven", "[ERROR] For more information",
			"[ERROR] After correcting", "[ERROR] mvn ", "[ERROR] Please refer to", "There are test failures", "COMPILATION ERROR", "Tests run: ", "^✖ 9 problem", "^✖ failing tests", "^● Console",
			"> Task :", "^The command \"", "^rspec ./", ", listed below:", "returned a non-zero code", "Exited with code", "ERROR: Job failed", "The operation was canceled", " with exit code 9$",
			"did not complete successfully: exit code", "returned non-zero exit status", "^FAILED TEST", " build FAILED", "^FAIL! -- ", "^(See full trace",
		}},
		{mark{weightSummary, 0}, []string{
			"9 failed", "9 failing", "9 failure", "9 error", "9 offense", "9 problem", "Failures: 9", "Errors: 9", "Failed: 9", "Failed 9", "failures=9",
			"FAILED", "FAIL ", "ERROR", " failed$", " failed.$", " failed:", " failed with ", " failed!", "Timed out", "timed out", "^Please ",
		}},
		{mark{weightHint, 0}, []string{
			" error ", " errors", "Error ", " failed", "Failed", " failure", "Failure", "annot ", "ould not ", "nable to ", "not found", "nvalid ", "denied",
			"xpected", "issing ", "ismatch", "does not ", "is not ", "Exception", "undefined", "nknown ", "Timeout", "^diff --git", "^@@ -9", "not defined", "nrecognized",
		}},
	}
}

func noiseMarkers() []markerGroup {
	return []markerGroup{
		{mark{0, harmless}, []string{
			"^✓", "^✔", "^√", "^ok ", "^PASS", "^--- PASS", "^--- SKIP", "^=== RUN", "^=== CONT", "^=== PAUSE", " ... ok$", " PASSED", "^[+] ", "^[ OK ]", "^[ RUN ]", "^(pass) ",
			"^XFAIL", " XFAIL", " SKIPPED", " skipped: ", "# TODO", "# SKIP", "^$ ", "^+ ", "^++ ", "^##[command]", "^[command]", "^##[debug]", "^##[warning]", "^##[notice]", "^##[group]", "^echo ",
			"^checking ", "^Checking for ", "^Compiling ", "^Downloading ", "^Downloaded ", "^Installing ", "^Fetching ", "^Unpacking ", "^Setting up ", "^Get:9",
			"Failures: 0, Errors: 0", ", 0 failed", "; 0 failed", "(ignored)$", "^Done. Your build exited", "^Your build has been stopped", ":9: note: ", "^= note: ", "^| ", "^> 9 | ", "^//",
		}},
		{mark{0, harmless | frame}, []string{"^at ", "^File \"", "^from /", "^# /", "^# ./", "^#9 /", "^... 9 more", "^9: 0x", "^goroutine 9"}},
		{mark{0, warning}, []string{
			"warning: ", "Warning: ", "WARNING", "WARN ", "[WARN", "[warn", "^warning ", ":9 warning ", "): warning ", "^W: ", "Warning$", "[INFO]", " INFO ", "DEBUG", "eprecat",
		}},
		{mark{0, definite}, []string{"BUILD FAILURE", "[warn] Code style issues", "^error: "}},
		{mark{0, tally}, []string{"^9 passing", "^0 passing", "^9 failing", "^Tests: ", "^Test Suites: ", "^9 examples, ", "^Ran 9 test", "short test summary"}},
		{mark{0, endsStep}, []string{
			"\" exited with 9.", "\" exited with 0.", "\" failed and exited with 9", "^Process completed with exit code", "^Bash exited with",
			"^ERROR: Job failed", "^Exited with code", "^ERROR: script returned exit code",
		}},
	}
}
