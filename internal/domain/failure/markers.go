package failure

import "slices"

// How much a line looks like the cause of a failure.
const (
	weightHint    = 2  // a word that failures use
	weightSummary = 4  // says that something failed, but not why
	weightError   = 6  // an error message
	weightReport  = 8  // an error that usually ends a run, or a test listed as failed
	weightCause   = 10 // a compiler's diagnostic, or the start of a failed test's report
)

// trait is something that a marker says about its line besides its weight.
type trait uint16

const (
	harmless    trait = 1 << iota // a pass, an echoed command or a stack frame, whatever words it holds
	warning                       // harmless unless it is also definite
	definite                      // certainly reports an error
	aftermath                     // a wrapper passing on a failure that was reported above it
	opensTest                     // names a failed test, whose message follows
	frame                         // a line of a stack trace
	tally                         // counts the tests of a run
	endsStep                      // a CI system's verdict on a command
	relaysError                   // a wrapper's line that calls itself an error, so something above it did fail
)

// tool lists the standard phrases of one program, by what they say about their line. In a phrase, "^" and "$" are the
// ends of the line, "9" is any number that does not start with 0, and a space is any run of blanks.
// Every phrase is looked for in every log, so one that two tools share is listed once.
type tool struct {
	// name is that of its fixture, testdata/NAME.log or NAME-red.log.
	name string

	testReports []string // open the report of a failed test
	causes      []string // a compiler's diagnostic, or a crash
	failedTests []string // list a test as failed
	fatal       []string // an error that usually ends a run
	errors      []string // any other error
	wrappers    []string // pass on or count failures that were reported elsewhere
	summaries   []string // say that something failed, and perhaps what
	hints       []string // words that failures use
	passes      []string // a pass, progress or an echoed command
	frames      []string // a line of a stack trace
	warnings    []string
	certain     []string // an error even in a line that looks like a warning
	tallies     []string // end a test's report by counting the run's tests
	verdicts    []string // end a step of a CI job
}

// markerGroup lists phrases that mean the same.
type markerGroup struct {
	mark    mark
	markers []string
}

func (t tool) groups() []markerGroup {
	return []markerGroup{
		{mark{weightCause, opensTest | definite}, t.testReports},
		{mark{weightCause, definite}, t.causes},
		{mark{weightReport, opensTest}, t.failedTests},
		{mark{weightReport, 0}, t.fatal},
		{mark{weightError, 0}, t.errors},
		{mark{weightSummary, aftermath}, t.wrappers},
		{mark{weightSummary, 0}, t.summaries},
		{mark{weightHint, 0}, t.hints},
		{mark{0, harmless}, t.passes},
		{mark{0, harmless | frame}, t.frames},
		{mark{0, warning}, t.warnings},
		{mark{0, definite}, t.certain},
		{mark{0, tally}, t.tallies},
		{mark{0, endsStep}, t.verdicts},
	}
}

func tools() []tool {
	return slices.Concat(compiledLanguageTools(), javaScriptTools(), scriptingLanguageTools(), systemTools())
}

func markers() []markerGroup {
	var all []markerGroup
	for _, t := range tools() {
		all = append(all, t.groups()...)
	}
	return all
}
