package gateway

import (
	"context"
	"net/http"

	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/store/auth"
)

func (s *Service) addReportRoutes() {
	handle(s, route{ID: "get-report", Method: http.MethodGet, Path: "/report", Needs: auth.Read, Summary: "Sum up what learning brought, kept out and cost"},
		func(ctx context.Context, caller auth.Caller, in *struct {
			Days int `query:"days" default:"30" doc:"How far back to count, from 1 to 3650"`
		},
		) (ops.Report, error) {
			return ops.MakeReport.Call(ctx, s.env.Bus.Conn, caller, in.Days)
		})
}
