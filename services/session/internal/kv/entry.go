package kv

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/suggest"
	"github.com/cairn/cairn/pkg/tiers"
)

const (
	maxContentBytes = 1 << 20
	maxKeyBytes     = 4 << 10
	maxDepth        = 100
	maxTags         = 64
	maxNameBytes    = 256 // a tag, source, namespace, snapshot, or part of a scope
	maxTextBytes    = 2000
	maxTTL          = 100 * 365 * 24 * 60 * 60
)

// Redactor removes secrets from what is about to be stored.
type Redactor interface {
	Text(text string) string
	JSON(document []byte) (clean []byte, changed bool, err error)
}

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

// parseEntry turns one element of a batch into a record without secrets. Its ID comes from the key as
// given, so a key that is redacted can still be looked up.
func parseEntry(raw []byte, redactor Redactor) (record tiers.Record, err error) {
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
	if record.Key, record.ID, err = identify(given.Key); err != nil {
		return record, err
	}
	if record.Content, err = checkValue("content", given.Content, maxContentBytes, "1 MiB"); err != nil {
		return record, err
	}
	if record.Key, _, err = redactor.JSON(record.Key); err != nil {
		return record, fmt.Errorf("redact the key: %w", err)
	}
	if record.Content, _, err = redactor.JSON(record.Content); err != nil {
		return record, fmt.Errorf("redact the content: %w", err)
	}
	record.Tier, record.Score, record.TTL = given.Tier, given.Score, int64(given.TTL)
	record.Source, record.Tags = redactor.Text(given.Source), redactTags(given.Tags, redactor)
	record.Text = searchText(record.Key, record.Content, record.Tags)
	return record, nil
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

func redactTags(tags []string, redactor Redactor) []string {
	clean := make([]string, 0, len(tags))
	for _, tag := range tags {
		if tag = disguise(tag, redactor); !slices.Contains(clean, tag) {
			clean = append(clean, tag)
		}
	}
	return clean
}

// disguise redacts a name that things are looked up by. A digest keeps two redacted names apart.
func disguise(name string, redactor Redactor) string {
	clean := redactor.Text(name)
	if clean == name {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s#%x", clean, sum[:8])
}
