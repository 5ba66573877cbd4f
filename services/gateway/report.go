package gateway

import (
	"context"

	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
)

func (s *Service) addReportRoutes() {
	handle(s, api.GetReport, auth.Read,
		func(ctx context.Context, caller auth.Caller, in *api.ReportQuery) (api.Report, error) {
			return ops.MakeReport.Call(ctx, s.env.Bus.Conn, caller, in.Days)
		})
}
