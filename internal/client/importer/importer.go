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

	"github.com/cairn/cairn/internal/client/rulefile"
	"github.com/cairn/cairn/internal/client/transcript"
	"github.com/cairn/cairn/internal/client/turn"
	"github.com/cairn/cairn/internal/lib/envscrub"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	batchTurns = 100
	batchBytes = 2 << 20
	batchRules = 20
	maxAlsoIn  = 20
)

// Server receives an import.
type Server interface {
	// PublishBatch takes a JSON array of CloudEvents, and returns once the server has them durably.
	PublishBatch(ctx context.Context, batch []byte) error
	ImportRules(ctx context.Context, project string, rules []schema.Rule) (schema.RuleImportReply, error)
}

// Config describes an import.
type Config struct {
	// Server is nil for a dry run, which reads everything and sends nothing.
	Server  Server
	Project string
	Secrets *envscrub.Scrubber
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
	schema.RuleImportReply
	// Problems name the files that could not be read, or only in part. The others were imported.
	Problems []string `json:"problems"`
}

// Run imports files. It goes on past a file that it cannot read, and stops only if the server fails.
func Run(ctx context.Context, config Config, files []File) (Report, error) {
	r := &run{Config: config, report: Report{Problems: []string{}}, known: map[string]int{}}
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
	rules       []schema.Rule
	// known maps a rule's key to its place in rules.
	known map[string]int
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
	stats, err := transcript.Read(in, filepath.ToSlash(file.Path), func(t turn.Turn) error {
		if r.report.Turns++; r.OnTurn != nil {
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

func (r *run) readRules(_ context.Context, file File, in io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(in, rulefile.MaxSize+1))
	if err != nil {
		return err
	}
	rules, err := rulefile.Split(file.Name, data)
	if err != nil {
		return err
	}
	r.report.RuleFiles++
	for _, rule := range rules {
		if at, ok := r.known[rule.Key]; ok {
			if first := &r.rules[at]; first.File != rule.File && len(first.AlsoIn) < maxAlsoIn {
				first.AlsoIn = append(first.AlsoIn, rule.File)
			}
			continue
		}
		rule.Title, rule.Content, rule.CodeExample = r.Secrets.Text(rule.Title), r.Secrets.Text(rule.Content), r.Secrets.Text(rule.CodeExample)
		r.known[rule.Key], r.rules = len(r.rules), append(r.rules, rule)
		if r.report.Rules++; r.OnRule != nil {
			r.OnRule(rule)
		}
	}
	return nil
}

func (r *run) sendRules(ctx context.Context) error {
	if r.Server == nil {
		return nil
	}
	sent := 0
	for batch := range slices.Chunk(r.rules, batchRules) {
		reply, err := r.Server.ImportRules(ctx, r.Project, batch)
		if err != nil {
			return err
		}
		r.report.Created += reply.Created
		r.report.Known += reply.Known
		r.report.Withheld += reply.Withheld
		if sent += len(batch); r.Progress != nil {
			r.Progress("Storing rules", int64(sent), int64(len(r.rules)))
		}
	}
	return nil
}
