package kv

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/cairn/cairn/internal/domain/redact"
	"github.com/cairn/cairn/pkg/tiers"
)

// redactRecord removes a record's secrets, and reports whether its key or content had any. The ID stays
// that of the key as given, so a key that is redacted can still be looked up.
func redactRecord(record *tiers.Record, redactor *redact.Redactor) (redacted bool) {
	key, inKey := redactJSON(record.Key, redactor)
	// Under a string key, content is judged as a member of that name: "db_password" marks it as a secret.
	name := []byte(`""`)
	if key[0] == '"' && !bytes.Contains(key, []byte(`\u`)) {
		name = key
	}
	member, inContent := redactJSON(slices.Concat([]byte("{"), name, []byte(":"), record.Content, []byte("}")), redactor)
	record.Key, record.Content = key, member[len(name)+len("{:"):len(member)-len("}")]
	record.Source, record.Tags = redactor.Text(record.Source), redactTags(record.Tags, redactor)
	return inKey || inContent
}

// redactJSON leaves a valid document without secrets as it is. The redactor alone would also replace
// \u0000 and half surrogates, which other tables cannot hold and this store can.
func redactJSON(document []byte, redactor *redact.Redactor) (clean []byte, redacted bool) {
	clean, changed, _ := redactor.JSON(document) // only invalid JSON is an error
	if !changed {
		return document, false
	}
	if repaired, _, _ := (*redact.Redactor)(nil).JSON(document); bytes.Equal(clean, repaired) {
		return document, false
	}
	return clean, true
}

func redactTags(tags []string, redactor *redact.Redactor) []string {
	clean := make([]string, 0, len(tags))
	for _, tag := range tags {
		if tag = disguise(tag, redactor); !slices.Contains(clean, tag) {
			clean = append(clean, tag)
		}
	}
	return clean
}

// disguise redacts a name that things are looked up by. A digest keeps two redacted names apart.
func disguise(name string, redactor *redact.Redactor) string {
	clean := redactor.Text(name)
	if clean == name {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s#%x", clean, sum[:8])
}
