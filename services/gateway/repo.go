package gateway

import (
	"net/http"
	"strings"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
)

func (s *Service) addRepoRoutes() {
	forwardOptional(s, api.ResumeRepo, auth.Administer, ops.RepoResume)
	forwardOptional(s, api.RebuildRepo, auth.Administer, ops.RepoRebuild)
	forwardBare(s, api.GetRepoStatus, auth.Read, ops.RepoStatus)
	forwardBare(s, api.SyncRepo, auth.Write, ops.RepoSync)
	forwardBare(s, api.VerifyRepo, auth.Curate, ops.RepoVerify)
	forwardID(s, api.GetMemoryFile, auth.Read, ops.MemoryFile)
	forwardID(s, api.ListMemoryCommits, auth.Read, ops.FileHistory)
	s.handleRaw(routeOf(api.RemoveMemoryFile, auth.ReviewFeedback), s.removeMemoryFile)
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
