package committer

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"

	"github.com/cairn/cairn/internal/domain/entity"
	"github.com/cairn/cairn/internal/domain/label"
	"github.com/cairn/cairn/pkg/schema"
)

const maxDerivedFiles = 8

// deriveLabels gives a lesson that came as bare text its title, type and files.
func deriveLabels(m *schema.Memory) {
	m.Title = cmp.Or(m.Title, label.TitleWithin(m.Content, label.RememberedTitleLength))
	m.Type = cmp.Or(m.Type, label.Type(m.Content, "", schema.TypePattern))
	for _, name := range entity.Extract(m.Content) {
		if entity.IsFile(name) && filepath.IsLocal(name) && strings.Contains(name, "/") && path.Ext(name) != "" && len(m.AffectedFiles) < maxDerivedFiles {
			m.AffectedFiles = append(m.AffectedFiles, name)
		}
	}
}
