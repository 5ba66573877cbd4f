package ops

import (
	"time"

	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/pkg/schema"
)

// The committer's operations on what a client read from a checkout.
var (
	ImportRules = rpc.Op[schema.RuleImport, api.RuleImportReply]{Name: "committer.import-rules", Timeout: checkoutTimeout}
	ApplyCheck  = rpc.Op[schema.CheckReport, schema.CheckReply]{Name: "committer.apply-check", Timeout: checkoutTimeout}
)

// checkoutTimeout leaves time to embed a full batch.
const checkoutTimeout = 2 * time.Minute
