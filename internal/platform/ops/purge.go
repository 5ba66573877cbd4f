package ops

import (
	"time"

	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/pkg/schema"
)

// PurgeSession erases a session everywhere. A caller reaches only its own part of it, unless it is an administrator.
var PurgeSession = rpc.Op[string, schema.Purge]{Name: "committer.purge", Timeout: 10 * time.Minute}

// PurgeQueries is the retriever's part of PurgeSession, and says how many queries it erased.
var PurgeQueries = rpc.Op[string, int]{Name: "retriever.purge"}

// PurgeTurns erases the turns and tool failures of the session that it is given, and says how many turns there were.
// A caller reaches only its own, unless it is an administrator.
var PurgeTurns = rpc.Op[string, int]{Name: "classifier.purge"}

// PurgeSecret removes a leaked secret from every project. It reads every table, stream and repository.
var PurgeSecret = rpc.Op[api.Secret, api.PurgedSecret]{Name: "committer.purge-secret", Timeout: 6 * time.Hour}
