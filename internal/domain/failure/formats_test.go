package failure

import (
	"os"
	"strings"
	"testing"
)

// Terraform's two fixtures are its real output. The others imitate their tool's format.
func TestOtherToolsFormats(t *testing.T) {
	for name, want := range map[string]string{
		"any-program":      "the ledger is locked by another process",
		"apt":              "E: Unable to locate package libledger-dev",
		"bun":              "refund > reverses the entry: expect(received).toBe(expected) Expected: 2 Received: 3",
		"cmake":            "CMake Error at CMakeLists.txt (find_package): Could not find a package configuration file provided by \"Qhull\"",
		"composer":         "- Root composer.json requires ledger/rates ^9.0, found ledger/rates[1.0.0] but it does not match the constraint.",
		"curl":             "curl: (6) Could not resolve host: rates.example",
		"docker":           "ledgerctl: not found",
		"dotnet-build":     "Ledger.csproj : error NU1101: Unable to find package Ledger.Rates. No packages exist with this id in source(s): local",
		"dotnet-platform":  "Rounds_Down(cents: 5): System.DivideByZeroException: Attempted to divide by zero.",
		"dotnet-test":      "Ledger.Tests.RefundTests.Reverses_Entry: Assert.Equal() Failure: Values differ Expected: 2 Actual: 3",
		"elixir":           "** (UndefinedFunctionError) function Ledger.rates/0 is undefined or private",
		"emacs":            "Debugger entered--Lisp error: (void-function ledger-rates)",
		"ginkgo":           "Ledger when a refund arrives [It] reverses the entry",
		"git":              "fatal: couldn't find remote ref release/ledger",
		"github-actions":   "rates.json is out of date",
		"googletest":       "Cart.AddsTax: Expected equality of these values: total",
		"gotest-panic":     "TestCart: panic: runtime error: invalid memory address or nil pointer dereference [recovered]",
		"gradle":           "Execution failed for task ':ledger:compileJava'. Could not find net.ledger:rates:2.7.1.",
		"gradle-configure": "A problem occurred configuring root project 'ledger'. Could not find net.ledger:plugin:0.9.",
		"gradle-test":      "CartTest > addsTax(): org.opentest4j.AssertionFailedError at CartTest.java",
		"jvm":              "Exception in thread \"main\" java.lang.IllegalStateException: no rates are loaded",
		"just":             "Cannot open rates.db",
		"latex":            "! LaTeX Error: File `ledger.sty' not found.",
		"lua":              "fail: refund.lua: attempt to index a nil value (global 'rates')",
		"make":             "make[1]: *** No rule to make target 'rates.h', needed by 'ledger.o'. Stop.",
		"markdownlint":     "refunds.md: MD040/fenced-code-language Fenced code blocks should have a language specified",
		"maven":            "shop.CartTest.addsTax: org.opentest4j.AssertionFailedError: expected: <120> but was: <119>",
		"minitest":         "CartTest#test_adds_tax: Expected: 120 Actual: 119",
		"nextjs":           "page.tsx: Type error: Property 'id' does not exist on type 'User'.",
		"npm":              "Could not resolve dependency: peer react@\"^18\" from charts@2.0.0",
		"other-ci":         "Unable to open rates.json",
		"pester":           "reverses the entry: Expected 2, but got 3.",
		"phpunit":          "CartTest::testAddsTax: Failed asserting that 119 is identical to 120.",
		"pip":              "Could not find a version that satisfies the requirement ledger-rates==9.1 (from versions: 1.0)",
		"pnpm":             "Could not read rates.json",
		"prettier":         "[warn] Code style issues found in the above file. Run Prettier with --write to fix.",
		"prove":            "'reverses the entry'",
		"pylint":           "refund.py: C0116: Missing function or method docstring (missing-function-docstring)",
		"rspec":            "Cart#total adds tax: Failure/Error: expect(cart.total).to eq(120) expected: 120 got: 119",
		"rubocop":          "cart.rb: C: [Correctable] Style/StringLiterals: Prefer single-quoted strings.",
		"ruby":             "LoadError: cannot load such file -- ledger/rates",
		"ruff":             "app.py: F401 [*] `os` imported but unused",
		"sbt":              "- reverses a refund",
		"shell":            "ledgerctl: command not found",
		"tap":              "adds tax: Expected values to be strictly equal:",
		"terraform":        "main.tf: Unsupported argument: An argument named \"retention\" is not expected here",
		"terraform-plain":  "main.tf: Reference to undeclared input variable: An input variable with the name \"queue_name\" has not been declared",
		"testify":          "TestCart: Not equal: expected: 120 actual : 119",
		"testthat":         "Error in library(ledger) : there is no package called ‘ledger’",
		"travis":           "No output has been received in the last <duration>, this potentially indicates a stalled build.",
		"turbo":            "ledger:build: Error: LEDGER_URL is not set",
		"unittest":         "test_tax (tests.CartTest.test_tax): AssertionError: 119 != 120",
		"vitest":           "src/cart.test.ts > cart > adds tax: AssertionError: expected 119 to be 120 // Object.is equality",
		"xcodebuild":       "❌ Refund.swift: cannot find 'rates' in scope",
	} {
		if got := InText(sample(t, name)); len(got) != 1 || got[0].Signature != want || !got[0].Identifies() {
			t.Errorf("%s: got %+v\nwant only %q", name, got, want)
		}
	}
}

func TestEachToolHasAFixtureThatHoldsOneOfItsPhrases(t *testing.T) {
	for _, tool := range tools() {
		name := tool.name
		if _, err := os.Stat("testdata/" + name + "-red.log"); err == nil {
			name += "-red"
		}
		own, marked := newMatcher(tool.groups()), false
		err := EachLine(strings.NewReader(sample(t, name)), func(text []byte) {
			marked = marked || own.match(body(text)) != mark{}
		})
		if err != nil || !marked {
			t.Errorf("%s.log holds none of the phrases of %s (%v)", name, tool.name, err)
		}
	}
}
