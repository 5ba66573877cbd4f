package ops

import (
	"time"

	"github.com/cairn/cairn/internal/platform/rpc"
)

// The committer makes a backup, since it alone can reach the repositories, and hands it over in pieces.
var (
	MakeBackup = rpc.Op[rpc.Empty, BackupFile]{Name: "committer.make-backup", Timeout: 6 * time.Hour}
	ReadBackup = rpc.Op[BackupRead, []byte]{Name: "committer.read-backup"}
)

// BackupFile is a finished backup. It is dropped once its end has been read, or when nobody is reading it.
type BackupFile struct {
	ID   string `json:"id"`
	Size int64  `json:"size"`
}

// BackupRead asks for the piece of a backup that starts at Offset.
type BackupRead struct {
	ID     string `json:"id"`
	Offset int64  `json:"offset"`
}
