package classifier

import (
	"context"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/services/classifier/internal/report"
	"github.com/cairn/cairn/services/classifier/internal/turnlog"
)

const longestReportDays = 3650

func (s *Service) report(ctx context.Context, caller auth.Caller, days int) (api.Report, error) {
	if days < 1 || days > longestReportDays {
		return api.Report{}, apierr.Invalid("days is %d, and must be from 1 to %d", days, longestReportDays)
	}
	summary, err := report.Read(ctx, s.env.DB, report.Scope{
		Project: caller.Project, UserID: caller.UserID, Since: s.env.Now().UTC().AddDate(0, 0, -days),
		SharedHistory: s.env.Settings.For(caller.Project).HistoryVisibility == "project",
	})
	if err == nil {
		summary.Reflection, err = turnlog.ReflectionUse(ctx, s.env.DB, caller.Project, summary.Since, s.env.Now())
	}
	return summary, err
}
