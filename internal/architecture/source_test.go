package architecture

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

const module = "github.com/cairn/cairn/"

var repository = os.DirFS("../..")

// A sourceFile is a Go file that is not a test, whatever its build tags.
type sourceFile struct {
	// name and pkg are paths from the repository's root.
	name, pkg string
	// imports gives the module's own packages as paths from the root.
	imports []string
	syntax  *ast.File
}

// filesEndingIn lists the repository's files, without fixtures, hidden folders and what package managers install.
func filesEndingIn(suffix string) (names []string, err error) {
	err = fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name()[0] == '.' || slices.Contains([]string{"testdata", "node_modules", "dist"}, entry.Name())):
			return fs.SkipDir
		case !entry.IsDir() && strings.HasSuffix(name, suffix):
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

var parseSource = sync.OnceValues(func() (files []sourceFile, err error) {
	names, err := filesEndingIn(".go")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") || within(name, "bench", "examples") { // those two are modules of their own
			continue
		}
		text, err := fs.ReadFile(repository, name)
		if err != nil {
			return nil, err
		}
		file := sourceFile{name: name, pkg: path.Dir(name)}
		if file.syntax, err = parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution); err != nil {
			return nil, err
		}
		for _, spec := range file.syntax.Imports {
			file.imports = append(file.imports, strings.TrimPrefix(strings.Trim(spec.Path.Value, `"`), module))
		}
		files = append(files, file)
	}
	return files, nil
})

func source(t *testing.T) []sourceFile {
	t.Helper()
	files, err := parseSource()
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d source files: %v", len(files), err)
	}
	return files
}

// literals gives the value of each string in the file.
func (f sourceFile) literals() (values []string) {
	for node := range ast.Preorder(f.syntax) {
		if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
			value, _ := strconv.Unquote(literal.Value) // the parser has checked it
			values = append(values, value)
		}
	}
	return values
}

// within reports whether a path is one of the folders, or below one.
func within(name string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return name == folder || strings.HasPrefix(name, folder+"/") })
}

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := fs.ReadFile(repository, name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
