package ops

import (
	"time"

	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/protocol/github"
	"github.com/cairn/cairn/pkg/schema"
)

// The distiller's operations.
var (
	// Distill runs a pass over the caller's project, and returns when its memories can be found.
	Distill = rpc.Op[api.DistillRequest, schema.DistillPass]{Name: "distiller.distill", Timeout: 15 * time.Minute}
	// Failures lists up to the given number of recurring failures, and as many flaky ones.
	Failures = rpc.Op[int, schema.FailureOverview]{Name: "distiller.failures"}
	// FetchGitHubRun records a workflow run, whose jobs are then fetched in the background. GitHub waits 10 s for a webhook.
	FetchGitHubRun = rpc.Op[github.WorkflowRun, rpc.Empty]{Name: "distiller.fetch_github_run", Timeout: 8 * time.Second}
)
