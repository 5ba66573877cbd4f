package gateway

import (
	"net/http"
	"strconv"

	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
)

func (s *Service) addBackupRoute() {
	s.handleRaw(routeOf(api.GetBackup, auth.Administer), s.downloadBackup)
}

func (s *Service) downloadBackup(w http.ResponseWriter, request *http.Request, caller auth.Caller) error {
	ctx := request.Context()
	file, err := ops.MakeBackup.Call(ctx, s.env.Bus.Conn, caller, rpc.Empty{})
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/zip")
	w.Header().Set("Content-Length", strconv.FormatInt(file.Size, 10))
	w.Header().Set("Cache-Control", "no-store")
	for offset := int64(0); offset < file.Size; {
		piece, err := ops.ReadBackup.Call(ctx, s.env.Bus.Conn, caller, ops.BackupRead{ID: file.ID, Offset: offset})
		if err == nil {
			_, err = w.Write(piece)
		}
		if err != nil {
			s.env.Logger.Warn("a backup's download was cut short", "error", err)
			return nil // the client sees fewer bytes than were promised
		}
		offset += int64(len(piece))
	}
	return nil
}
