package kv

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/lib/suggest"
	"github.com/cairn/cairn/pkg/tiers"
)

const (
	maxContentBytes = 1 << 20
	maxKeyBytes     = 4 << 10
	maxDepth        = 100
	maxTags         = 64
	maxNameBytes    = cloudevent.MaxIDBytes // a tag, source, namespace, snapshot, or part of a scope, which may be a session id
	maxTextBytes    = 2000
	maxTTL          = 100 * 365 * 24 * 60 * 60
)

// givenEntry is an entry as callers write it.
type givenEntry struct {
	Key     json.RawMessage `json:"key"`
	Content json.RawMessage `json:"content"`
	Tier    tiers.Tier      `json:"tier"`
	Tags    []string        `json:"tags"`
	Source  string          `json:"source"`
	Score   float64         `json:"score"`
	TTL     float64         `json:"ttl"`
}

// parseEntry turns one element of a batch into a record that has yet to be redacted.
func parseEntry(raw []byte) (record tiers.Record, err error) {
	given := givenEntry{Tier: tiers.Working, Score: 1}
	if !bytes.HasPrefix(bytes.TrimSpace(raw), []byte("{")) {
		return record, errors.New("an entry must be a JSON object with a key and content")
	}
	if err := json.Unmarshal(raw, &given); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return record, fmt.Errorf("%s cannot be a JSON %.80s", wrong.Field, wrong.Value)
		}
		return record, err
	}
	if err := given.check(); err != nil {
		return record, err
	}
	record.Entry = tiers.Entry{Tier: given.Tier, Tags: given.Tags, Source: given.Source, Score: given.Score, TTL: int64(given.TTL)}
	if record.Key, record.ID, err = identify(given.Key); err != nil {
		return record, err
	}
	record.Content, err = checkValue("content", given.Content, maxContentBytes, "1 MiB")
	return record, err
}

func (e givenEntry) check() error {
	switch {
	case e.TTL < 0:
		return fmt.Errorf("ttl is negative (%v): give seconds, or 0 for no expiry", e.TTL)
	case e.TTL != math.Trunc(e.TTL):
		return fmt.Errorf("ttl is %v: give a whole number of seconds", e.TTL)
	case e.TTL > maxTTL:
		return fmt.Errorf("ttl is over the limit of 100 years (%d seconds): give 0 for no expiry", int64(maxTTL))
	case e.Score < 0:
		return fmt.Errorf("score is negative (%v)", e.Score)
	}
	for _, err := range []error{checkTier(e.Tier), checkTags(e.Tags), checkName("source", e.Source)} {
		if err != nil {
			return err
		}
	}
	return nil
}

func checkTier(tier tiers.Tier) error {
	return suggest.OneOf("tier", tier, tiers.Working, tiers.Episodic, tiers.Semantic)
}

func checkTags(tags []string) error {
	if len(tags) > maxTags {
		return fmt.Errorf("there are %d tags, over the limit of %d", len(tags), maxTags)
	}
	for _, tag := range tags {
		if err := checkName("a tag", tag); err != nil {
			return err
		}
	}
	return nil
}

func checkName(field, name string) error {
	if len(name) > maxNameBytes {
		return fmt.Errorf("%s is %d bytes long, over the limit of %d", field, len(name), maxNameBytes)
	}
	if strings.ContainsRune(name, 0) {
		return fmt.Errorf("%s holds a NUL character", field)
	}
	return nil
}
