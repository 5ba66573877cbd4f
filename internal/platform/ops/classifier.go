package ops

import (
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/protocol/api"
)

// MakeReport sums up the last so many days of a project.
var MakeReport = rpc.Op[int, api.Report]{Name: "classifier.report"}
