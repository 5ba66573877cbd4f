package failure

import "testing"

// These imitate the formats of tools that have no real output in testdata.
func TestOtherToolsFormats(t *testing.T) {
	for _, c := range []struct{ tool, output, want string }{
		{
			"RSpec",
			"Failures:\n\n  1) Cart#total adds tax\n     Failure/Error: expect(cart.total).to eq(120)\n\n       expected: 120\n            got: 119\n\n       (compared using ==)\n     # ./spec/cart_spec.rb:9:in `block (2 levels)'\n\nFinished in 0.02 seconds\n2 examples, 1 failure\n\nFailed examples:\n\nrspec ./spec/cart_spec.rb:8 # Cart#total adds tax\n",
			"Cart#total adds tax: Failure/Error: expect(cart.total).to eq(120) expected: 120 got: 119",
		},
		{
			"Minitest",
			"Failure:\nCartTest#test_adds_tax [test/cart_test.rb:9]:\nExpected: 120\n  Actual: 119\n\n2 runs, 2 assertions, 1 failures, 0 errors, 0 skips\n",
			"CartTest#test_adds_tax: Expected: 120 Actual: 119",
		},
		{
			"PHPUnit",
			"There was 1 failure:\n\n1) CartTest::testAddsTax\nFailed asserting that 119 is identical to 120.\n\n/app/tests/CartTest.php:9\n\nFAILURES!\nTests: 2, Assertions: 2, Failures: 1.\n",
			"CartTest::testAddsTax: Failed asserting that 119 is identical to 120.",
		},
		{
			"Maven",
			"[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.05 s <<< FAILURE! -- in shop.CartTest\n[ERROR] shop.CartTest.addsTax -- Time elapsed: 0.01 s <<< FAILURE!\norg.opentest4j.AssertionFailedError: expected: <120> but was: <119>\n\tat shop.CartTest.addsTax(CartTest.java:9)\n\n[INFO] Results:\n[ERROR] Failures: \n[ERROR]   CartTest.addsTax:9 expected: <120> but was: <119>\n[INFO] BUILD FAILURE\n[ERROR] Failed to execute goal x on project shop: There are test failures.\n",
			"shop.CartTest.addsTax: org.opentest4j.AssertionFailedError: expected: <120> but was: <119>",
		},
		{
			"Gradle",
			"CartTest > addsTax() FAILED\n    org.opentest4j.AssertionFailedError at CartTest.java:9\n\n2 tests completed, 1 failed\n\nFAILURE: Build failed with an exception.\n\n* What went wrong:\nExecution failed for task ':test'.\n> There were failing tests. See the report at: file:///a/index.html\n",
			"CartTest > addsTax(): org.opentest4j.AssertionFailedError at CartTest.java",
		},
		{
			"Vitest",
			" FAIL  src/cart.test.ts > cart > adds tax\nAssertionError: expected 119 to be 120 // Object.is equality\n\n- Expected\n+ Received\n ❯ src/cart.test.ts:4:20\n\n Test Files  1 failed (1)\n",
			"src/cart.test.ts > cart > adds tax: AssertionError: expected 119 to be 120 // Object.is equality",
		},
		{
			"npm",
			"npm error code ERESOLVE\nnpm error ERESOLVE unable to resolve dependency tree\nnpm error\nnpm error While resolving: shop@1.0.0\nnpm error Found: react@19.0.0\nnpm error Could not resolve dependency:\nnpm error peer react@\"^18\" from charts@2.0.0\n",
			"Could not resolve dependency: peer react@\"^18\" from charts@2.0.0",
		},
		{
			"Ruff",
			"F401 [*] `os` imported but unused\n --> app.py:1:8\n  |\n1 | import os\n  |        ^^\n  |\nhelp: Remove unused import\n\nFound 1 error.\n",
			"app.py: F401 [*] `os` imported but unused",
		},
		{
			"GoogleTest",
			"[ RUN      ] Cart.AddsTax\ncart_test.cc:9: Failure\nExpected equality of these values:\n  total\n    Which is: 119\n  120\n[  FAILED  ] Cart.AddsTax (0 ms)\n[  FAILED  ] 1 test, listed below:\n[  FAILED  ] Cart.AddsTax\n",
			"Cart.AddsTax: Expected equality of these values: total",
		},
		{
			"testify",
			"--- FAIL: TestCart (0.00s)\n    cart_test.go:9: \n        \tError Trace:\t/app/cart_test.go:9\n        \tError:      \tNot equal: \n        \t            \texpected: 120\n        \t            \tactual  : 119\n        \tTest:       \tTestCart\nFAIL\n",
			"TestCart: Not equal: expected: 120 actual : 119",
		},
		{
			"a Go panic",
			"--- FAIL: TestCart (0.00s)\npanic: runtime error: invalid memory address or nil pointer dereference [recovered]\n[signal SIGSEGV: segmentation violation code=0x1 addr=0x0 pc=0x51f2b4]\n\ngoroutine 6 [running]:\n",
			"TestCart: panic: runtime error: invalid memory address or nil pointer dereference [recovered]",
		},
		{
			"unittest",
			"FAIL: test_tax (tests.CartTest.test_tax)\n----------\nTraceback (most recent call last):\n  File \"t.py\", line 9, in test_tax\n    self.assertEqual(119, 120)\nAssertionError: 119 != 120\n\nRan 1 test in 0.001s\n\nFAILED (failures=1)\n",
			"test_tax (tests.CartTest.test_tax): AssertionError: 119 != 120",
		},
		{
			"Next.js",
			"Failed to compile.\n\n./app/page.tsx:3:9\nType error: Property 'id' does not exist on type 'User'.\n\n  1 | x\n",
			"page.tsx: Type error: Property 'id' does not exist on type 'User'.",
		},
		{
			"RuboCop",
			"app/cart.rb:3:5: C: [Correctable] Style/StringLiterals: Prefer single-quoted strings.\n\n1 file inspected, 1 offense detected\n",
			"cart.rb: C: [Correctable] Style/StringLiterals: Prefer single-quoted strings.",
		},
		{
			"TAP",
			"not ok 1 - adds tax\n  ---\n  duration_ms: 1.2\n  failureType: 'testCodeFailure'\n  error: |-\n    Expected values to be strictly equal:\n",
			"adds tax: Expected values to be strictly equal:",
		},
	} {
		if got := InText(c.output); len(got) != 1 || got[0].Signature != c.want {
			t.Errorf("%s: got %+v\nwant only %q", c.tool, got, c.want)
		}
	}
}
