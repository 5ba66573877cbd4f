package gateway

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
)

func (s *Service) addRepoRoutes() {
	forwardOptional(s, route{ID: "resume-repo", Method: http.MethodPost, Path: "/repo/resume", Needs: auth.Administer, Summary: "Resume pushing, and answer the repository's open question"}, ops.RepoResume)
	forwardOptional(s, route{ID: "rebuild-repo", Method: http.MethodPost, Path: "/repo/rebuild", Needs: auth.Administer, Summary: "Restore the project's memories from its files"}, ops.RepoRebuild)
	forwardBare(s, route{ID: "get-repo-status", Method: http.MethodGet, Path: "/repo/status", Needs: auth.Read, Summary: "Describe the knowledge repository, and what holds it up"}, ops.RepoStatus)
	forwardBare(s, route{ID: "sync-repo", Method: http.MethodPost, Path: "/repo/sync", Needs: auth.Write, Summary: "Fetch, import people's changes, and push, now"}, ops.RepoSync)
	forwardBare(s, route{ID: "verify-repo", Method: http.MethodPost, Path: "/repo/verify", Needs: auth.Curate, Summary: "Compare every file with Postgres and with the last commit"}, ops.RepoVerify)
	forwardID(s, route{ID: "get-memory-file", Method: http.MethodGet, Path: "/memories/{id}/file", Needs: auth.Read, Summary: "Get the text of a memory's file"}, ops.MemoryFile)
	forwardID(s, route{ID: "list-memory-commits", Method: http.MethodGet, Path: "/memories/{id}/commits", Needs: auth.Read, Summary: "List the last 50 commits of a memory's file, with diffs"}, ops.FileHistory)
	s.handleRaw(route{ID: "remove-memory-file", Method: http.MethodDelete, Path: "/memory/{file_path...}", Needs: auth.ReviewFeedback, Summary: "Remove a file from the knowledge folder, commit, and delete its votes"}, s.removeMemoryFile)
	s.handleRaw(route{ID: "get-backup", Method: http.MethodGet, Path: "/v1/backup", Needs: auth.Administer, Summary: "Download a backup of everything, as a zip file"}, s.downloadBackup)
}

// forwardBare adds a route for an operation that takes no input.
func forwardBare[Out any](s *Service, r route, op rpc.Op[rpc.Empty, Out]) {
	handle(s, r, func(ctx context.Context, caller auth.Caller, _ *struct{}) (Out, error) {
		return op.Call(ctx, s.env.Bus.Conn, caller, rpc.Empty{})
	})
}

// forwardOptional is forward for a body that may be left out.
func forwardOptional[In any](s *Service, r route, op rpc.Op[In, schema.RepoSync]) {
	handle(s, r, func(ctx context.Context, caller auth.Caller, in *body[*In]) (schema.RepoSync, error) {
		if in.Body == nil {
			in.Body = new(In)
		}
		return op.Call(ctx, s.env.Bus.Conn, caller, *in.Body)
	})
}

func (s *Service) removeMemoryFile(w http.ResponseWriter, request *http.Request, caller auth.Caller) error {
	if escaped := strings.ToUpper(request.URL.EscapedPath()); strings.Contains(escaped, "%2F") || strings.Contains(escaped, "%5C") {
		return apierr.Invalid("file_path must not hold an encoded separator: write each / as it is")
	}
	removal, err := ops.RemoveFile.Call(request.Context(), s.env.Bus.Conn, caller, request.PathValue("file_path"))
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, removal)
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
