package ops

import (
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/protocol/api"
)

// PurgeTurns erases the turns and tool failures of the session that it is given, and says how many turns there were.
// A caller reaches only its own, unless it is an administrator.
var PurgeTurns = rpc.Op[string, int]{Name: "classifier.purge"}

// MakeReport sums up the last so many days of a project.
var MakeReport = rpc.Op[int, api.Report]{Name: "classifier.report"}
