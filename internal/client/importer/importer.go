// Package importer loads transcripts, rule files and notes into a project. Importing a file again adds nothing.
package importer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/cairn/cairn/internal/client/transcript"
	"github.com/cairn/cairn/internal/client/turn"
	"github.com/cairn/cairn/internal/lib/envscrub"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	batchTurns    = 100
	batchBytes    = 2 << 20
	maxRemembered = 50_000
)

// Server receives an import.
type Server interface {
	// PublishBatch takes a JSON array of CloudEvents, and returns once the server has them durably.
	PublishBatch(ctx context.Context, batch []byte) error
	ImportRules(ctx context.Context, project string, batch schema.RuleImport) (api.RuleImportReply, error)
	// Imported lists the memories that imports have made, and that are active, proposed or deleted.
	Imported(ctx context.Context, project string) ([]schema.Memory, error)
}

// Config describes an import.
type Config struct {
	// Server is nil for a dry run, which reads everything and sends nothing.
	Server  Server
	Project string
	Secrets *envscrub.Scrubber
	// WholeFolders names folders of notes whose every file is being imported, so that one which is missing was deleted.
	WholeFolders []string
	// Progress, if set, is told how many bytes have been read, and then how many rules stored.
	Progress func(stage string, done, total int64)
	// OnTurn and OnRule, if set, are shown what is read.
	OnTurn func(File, turn.Turn)
	OnRule func(schema.Rule)
}

// Report says what an import read.
type Report struct {
	Transcripts int              `json:"transcripts"`
	Turns       int              `json:"turns"`
	Lines       transcript.Stats `json:"skipped_lines"`
	RuleFiles   int              `json:"rule_files"`
	Rules       int              `json:"rules"`
	api.RuleImportReply
	// Problems name the files that could not be read, or only in part. The others were imported.
	Problems []string `json:"problems"`
}

// Run imports files. It goes on past a file that it cannot read, and stops only if the server fails.
func Run(ctx context.Context, config Config, files []File) (Report, error) {
	r := &run{Config: config, report: Report{Problems: []string{}}, sent: map[string]bool{}}
	for _, file := range files {
		r.total += file.Size
	}
	for _, file := range files {
		read := r.readTranscript
		if file.Name != "" {
			read = r.readRules
		}
		if err := r.open(ctx, file, read); r.serverErr != nil || ctx.Err() != nil {
			return r.report, errors.Join(r.serverErr, context.Cause(ctx))
		} else if err != nil {
			r.report.Problems = append(r.report.Problems, fmt.Sprintf("%s: %v", file.Path, err))
		}
	}
	if err := r.sendTurns(ctx); err != nil {
		return r.report, err
	}
	err := r.sendRules(ctx)
	return r.report, err
}

type run struct {
	Config
	report      Report
	serverErr   error
	done, total int64
	batch       [][]byte
	batchSize   int
	forks       transcript.Forks
	// sent holds the ids of the turns read so far, because forks give their parent's again.
	sent    map[string]bool
	sources []source
}

// Write counts the bytes read.
func (r *run) Write(p []byte) (int, error) {
	if r.done += int64(len(p)); r.Progress != nil {
		r.Progress("Reading", r.done, r.total)
	}
	return len(p), nil
}

func (r *run) open(ctx context.Context, file File, read func(context.Context, File, io.Reader) error) error {
	in, err := os.Open(file.Path)
	if err != nil {
		return errors.Unwrap(err) // The caller names the file.
	}
	defer in.Close()
	return read(ctx, file, io.TeeReader(in, r))
}

func (r *run) readTranscript(ctx context.Context, file File, in io.Reader) error {
	stats, err := transcript.ReadFork(in, filepath.ToSlash(file.Path), r.forks.In(file.Path), func(t turn.Turn) error {
		if r.sent[t.ID] {
			return nil
		}
		if len(r.sent) == maxRemembered { // The server drops repeats too.
			clear(r.sent)
		}
		r.sent[t.ID] = true
		r.report.Turns++
		if r.OnTurn != nil {
			r.OnTurn(file, t)
		}
		if r.Server == nil {
			return ctx.Err()
		}
		event, err := t.Event(events.ResponsePersisted{Project: r.Project}, r.Secrets)
		if err != nil {
			return err
		}
		r.batch, r.batchSize = append(r.batch, event), r.batchSize+len(event)
		if len(r.batch) < batchTurns && r.batchSize < batchBytes {
			return nil
		}
		return r.sendTurns(ctx)
	})
	r.report.Lines.Add(stats)
	if err == nil && stats.Understood == 0 && stats.Skipped() > 0 {
		return errors.New("no line in it is from a Claude Code or Codex transcript (one JSON record a line), and its name does not end in .md")
	}
	r.report.Transcripts++
	return err
}

func (r *run) sendTurns(ctx context.Context) error {
	if len(r.batch) > 0 {
		r.serverErr = r.Server.PublishBatch(ctx, slices.Concat([]byte("["), bytes.Join(r.batch, []byte(",")), []byte("]")))
		r.batch, r.batchSize = nil, 0
	}
	return r.serverErr
}
