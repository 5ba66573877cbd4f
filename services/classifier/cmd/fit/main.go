// Command fit fits the classifier's weights to labelled turns, and prints how they score on repositories left out in turn.
//
//	go run ./services/classifier/cmd/fit [-check FILE] [-out FILE] FILE...
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/cairn/cairn/internal/model/embed"
	"github.com/cairn/cairn/services/classifier/internal/fit"
	"github.com/cairn/cairn/services/classifier/internal/score"
)

func main() {
	check := flag.String("check", "", "also score the weights on this `file`, which is not fitted to")
	out := flag.String("out", "", "write the weights to this `file`; the built-in ones are services/classifier/internal/score/weights.bin")
	flag.Parse()
	if err := run(context.Background(), flag.Args(), *check, *out); err != nil {
		fmt.Fprintln(os.Stderr, "fit:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, files []string, check, out string) error {
	if len(files) == 0 {
		return errors.New("name one or more gzipped JSON Lines files of labelled turns; docs/guide/learning.md gives their form")
	}
	var rows []fit.Row
	for _, file := range files {
		more, err := fit.ReadRows(file)
		if err != nil {
			return err
		}
		rows = append(rows, more...)
	}
	embedder, err := embed.Load(ctx, embed.Config{Progress: os.Stderr})
	if err != nil {
		return err
	}
	models, err := fit.Fit(ctx, rows, embedder)
	if err != nil {
		return err
	}
	if err := report(ctx, "each repository left out", rows, func(repo string) *score.Model { return models.Without[repo] }, embedder); err != nil {
		return err
	}
	if check != "" {
		held, err := fit.ReadRows(check)
		if err != nil {
			return err
		}
		if err := report(ctx, check, held, func(string) *score.Model { return models.All }, embedder); err != nil {
			return err
		}
	}
	if out == "" {
		return nil
	}
	var weights bytes.Buffer
	if err := models.All.Write(&weights); err != nil {
		return err
	}
	return os.WriteFile(out, weights.Bytes(), 0o644)
}

func report(ctx context.Context, name string, rows []fit.Row, modelFor func(string) *score.Model, embedder embed.Embedder) error {
	withVectors, err := fit.Extract(ctx, rows, modelFor, embedder)
	if err != nil {
		return err
	}
	byWords, err := fit.Extract(ctx, rows, modelFor, nil)
	if err != nil {
		return err
	}
	fmt.Printf("%s\n  with vectors: %s\n  words alone:  %s\n", name, fit.Measure(withVectors), fit.Measure(byWords))
	return nil
}
