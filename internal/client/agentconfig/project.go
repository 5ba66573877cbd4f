package agentconfig

import (
	"strings"

	"github.com/cairn/cairn/internal/client/projectname"
	"github.com/cairn/cairn/internal/lib/lazy"
)

const projectHeader = "# Commit this file, so that every clone of the repository shares one memory.\n"

var projectLine = lazy.Regexp(`(?m)^(\x{feff}?)project *:[^\r\n]*`)

// NameProject works out the change that records the project's name. A name already there stays, unless replace is set.
func NameProject(root, project string, replace bool) Change {
	line := `project: "` + project + `"` // Quoted, or YAML would read a name such as 2048 as a number.
	return newChange(root, projectname.FileName, "the project's name", func(data []byte) ([]byte, error) {
		old := projectLine.Get().Find(data)
		_, value, _ := strings.Cut(string(old), ":")
		switch {
		case data == nil:
			return []byte(projectHeader + line + "\n"), nil
		case old == nil:
			return []byte(strings.TrimRight(string(data), "\r\n") + newlineOf(data) + line + newlineOf(data)), nil
		case replace && strings.Trim(value, ` "'`) != project:
			return projectLine.Get().ReplaceAll(data, []byte("${1}"+line)), nil
		}
		return data, nil
	})
}

// UnnameProject works out the change that removes the file, if it holds only what NameProject wrote.
func UnnameProject(root string) Change {
	return newChange(root, projectname.FileName, "the project's name", func(data []byte) ([]byte, error) {
		if strings.TrimSpace(string(projectLine.Get().ReplaceAll(data, nil))) == strings.TrimSpace(projectHeader) {
			return nil, nil
		}
		return data, nil
	})
}
