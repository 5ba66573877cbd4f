package kb

import (
	"encoding/json"
	"fmt"

	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/internal/lib/textfile"
	"github.com/cairn/cairn/pkg/schema"
)

var validID = lazy.Regexp(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)

// parse reads a file as a memory, and keeps any secret in it from reaching Postgres.
func (f *folder) parse(file fileRecord) (*changedFile, error) {
	m, err := schema.ParseMarkdown(file.path, file.text)
	switch {
	case err != nil:
		return nil, err
	case m.ID != "" && !validID.Get().MatchString(m.ID):
		return nil, fmt.Errorf("id %.80q may hold only letters, digits, dots, - and _, 64 at most; or leave it out", m.ID)
	case m.Status == schema.StatusProposed:
		return nil, fmt.Errorf("a memory on this branch is approved, so its status cannot be %s", m.Status)
	case m.Scope == schema.ScopePersonal:
		return nil, fmt.Errorf("a memory in git is shared, so its scope cannot be %s", m.Scope)
	}
	redactor := f.env.Redactors.For(f.project)
	encoded, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	if encoded, file.redacted, err = redactor.JSON(encoded); err != nil {
		return nil, err
	}
	if file.redacted {
		m = schema.Memory{}
		if err := json.Unmarshal(encoded, &m); err != nil {
			return nil, err
		}
		m.Path = file.path
		m.Normalize()
		if err := m.Validate(); err != nil {
			return nil, err
		}
	}
	text := textfile.Decode(file.text)
	if clean := redactor.Text(text); clean != text || file.redacted {
		file.text = schema.RenderMarkdown(m, []byte(clean))
	}
	return &changedFile{fileRecord: file, memory: m}, nil
}
