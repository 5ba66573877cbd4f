package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/internal/client/autostart"
	"github.com/cairn/cairn/internal/client/importer"
	"github.com/cairn/cairn/internal/client/projectname"
	"github.com/cairn/cairn/internal/client/remote"
	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/protocol/httpcall"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	lessonsShown = 5
	// learningWait is how long init waits for lessons. The first start also downloads the model.
	learningWait = 2 * time.Minute
	contactWait  = 10 * time.Second
)

type shownLesson struct {
	ID     string      `json:"id,omitempty"`
	Type   schema.Type `json:"type"`
	Title  string      `json:"title"`
	Source string      `json:"source"`
}

// startServer reports whether there is a server to import into.
func (s *setup) startServer(ctx context.Context, atLogin bool) bool {
	if err := remote.Find().CheckJoined("."); err != nil {
		s.problem("%v, then `cairn init` again", err) // A private server would look as if it worked, and share nothing.
		return false
	}
	if _, err := os.Stat(httpcall.LoginFile()); err == nil || os.Getenv("CAIRN_URL") != "" {
		return s.contactServer(ctx)
	}
	settings, err := (&serverFlags{}).load()
	if err != nil {
		s.problem("%v", err)
		return false
	}
	if s.dryRun {
		s.say("\nThe server would run in the background, with its data in %s.", settings.DataDir)
		return false
	}
	running, err := s.startDetached(ctx, settings)
	if err != nil {
		s.problem("the server did not start: %v", err)
		return false
	}
	s.outcome.Server = running.URL
	s.say("\nThe server is running at %s.", running.URL)

	program, _ := os.Executable() // It was just started.
	switch service, available := autostart.For(s.home, program, settings.DataDir, os.Getenv("PATH")); {
	case !available && atLogin:
		s.problem("--autostart needs systemd or launchd, and this system runs neither")
	case !available, service.Installed() && !atLogin:
	case atLogin || s.confirm(ctx, "Start it at each login?", false):
		if err := service.Install(ctx); err != nil {
			s.problem("could not have the server start at login: %v", err)
		} else {
			s.say("It will start at each login, through %s.", service.Path)
		}
	default:
		s.say("`cairn init --autostart` has it start at each login.")
	}
	return true
}

func (s *setup) contactServer(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, contactWait)
	defer cancel()
	endpoint, _ := httpcall.Discover(httpcall.Endpoint{}) // The call below reports the same error.
	s.outcome.Server = endpoint.URL
	if _, err := api.GetStats.Call(ctx, s, api.StatsQuery{}); err != nil {
		s.problem("%v", err)
		return false
	}
	s.say("\nUsing the server at %s.", endpoint.URL)
	if named, _ := projectname.NamedServer("."); named == "" && remote.Find().Name() == endpoint.URL {
		s.say("Add the line \"server: %s\" to %s, and teammates will be told how to join it.", endpoint.URL, projectname.FileName)
	}
	return true
}

func (s *setup) removeAutostart(ctx context.Context, wanted bool) {
	switch service, _ := autostart.For(s.home, "", "", ""); {
	case !service.Installed() || s.dryRun:
	case wanted || s.confirm(ctx, "Also stop starting the server at login? Other repositories may use it.", false):
		if err := service.Remove(ctx); err != nil {
			s.problem("could not remove %s: %v", service.Path, err)
		}
	default:
		s.say("The server still starts at login; `cairn uninstall --autostart` ends that.")
	}
}

func (s *setup) importHistory(ctx context.Context) {
	files, err := filesToImport(ctx, nil)
	if err != nil {
		s.problem("%v", err)
		return
	}
	if len(files) == 0 {
		s.say("\nThis repository has no transcripts or rule files to import yet.")
		return
	}
	var rules []shownLesson
	preview, err := s.runImport(ctx, importer.Config{OnRule: func(rule schema.Rule) {
		if len(rules) < lessonsShown && rule.Type != schema.TypeCue {
			rules = append(rules, shownLesson{Type: rule.Type, Title: rule.Title, Source: rule.File})
		}
	}}, files, true)
	if err != nil {
		s.problem("%v", err)
		return
	}
	s.sayImport(preview, true)
	if s.dryRun {
		s.showLessons(rules)
		return
	}
	if !s.confirm(ctx, "Import them into "+s.outcome.Server+"?", true) {
		s.say("`cairn import` does it later.")
		return
	}
	report, err := s.runImport(ctx, importer.Config{}, files, false)
	if err != nil {
		s.problem("%v", err)
		return
	}
	s.sayImport(report, false)
	lessons, err := s.bestLessons(ctx)
	if err != nil {
		s.problem("%v", err)
	}
	s.showLessons(lessons)
}

func (s *setup) sayImport(report importer.Report, dryRun bool) {
	var text strings.Builder
	describeImport(&text, report, dryRun)
	s.outcome.Import = &report
	s.say("\n%s", strings.TrimSpace(text.String()))
}

// bestLessons prefers what was learned from conversations, which the person has not already read in a rule file.
func (s *setup) bestLessons(ctx context.Context) (lessons []shownLesson, err error) {
	c, err := s.client()
	if err != nil {
		return nil, err
	}
	s.note("Learning from them. The first start also downloads the search model.")
	waiting, cancel := context.WithTimeout(ctx, learningWait)
	defer cancel()
	if awaitSettled(waiting, c) != nil {
		s.note("That goes on in the background: `cairn status` shows how far it is.")
	}
	for _, source := range []schema.Source{schema.SourceAgent, schema.SourceImport} {
		page, err := c.Memories(ctx, schema.MemoryFilter{Status: schema.StatusActive, Source: source, Limit: 200})
		if err != nil {
			return lessons, err
		}
		slices.SortStableFunc(page.Memories, func(a, b schema.Memory) int { return cmp.Compare(b.Confidence, a.Confidence) })
		for _, memory := range page.Memories[:min(len(page.Memories), lessonsShown-len(lessons))] {
			lessons = append(lessons, shownLesson{memory.ID, memory.Type, memory.Title, sourceOf(memory)})
		}
	}
	return lessons, nil
}

func sourceOf(memory schema.Memory) string {
	if len(memory.Evidence) == 0 {
		return string(memory.Source)
	}
	first := memory.Evidence[0]
	if file, ok := strings.CutPrefix(first.Source, lesson.FileSourcePrefix); ok {
		return file
	}
	return fmt.Sprintf("%s session %.8s: “%s”", strings.TrimPrefix(first.Source, "agents/"), first.SessionID, clip.Line(first.Quote, 100))
}

func (s *setup) showLessons(lessons []shownLesson) {
	if s.outcome.Lessons = lessons; len(lessons) > 0 {
		s.say("\nSome of the lessons:")
	}
	for _, lesson := range lessons {
		s.say("  %s %s\n     %s", lesson.Type.Icon(), clip.Line(lesson.Title, 110), strings.TrimSpace(fmt.Sprintf("%.8s from %s", lesson.ID, lesson.Source)))
	}
}
