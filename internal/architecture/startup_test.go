package architecture

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"
	"testing"
)

// Hooks start the binary on every prompt and tool call, so what any package does as it starts, they all wait for.
func TestNoPackageWorksAtInitialisation(t *testing.T) {
	for _, file := range source(t) {
		if isTestSupport(file.pkg) {
			continue
		}
		for _, declaration := range file.syntax.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok && function.Name.Name == "init" && function.Recv == nil {
				t.Errorf("%s has an init function: do its work on first use, with sync.OnceValue", file.name)
			}
			if variables, ok := declaration.(*ast.GenDecl); ok && variables.Tok == token.VAR {
				for _, call := range compilations(variables) {
					t.Errorf("%s calls %s as the package starts: use lazy.Regexp or sync.OnceValue", file.name, call)
				}
			}
		}
	}
}

// compilations lists the calls, such as regexp.MustCompile and template.Must, that a declaration makes at once.
func compilations(declaration ast.Node) (calls []string) {
	ast.Inspect(declaration, func(node ast.Node) bool {
		if call, ok := node.(*ast.CallExpr); ok {
			if selector, ok := call.Fun.(*ast.SelectorExpr); ok && strings.HasPrefix(selector.Sel.Name, "Must") {
				calls = append(calls, types.ExprString(selector))
			}
		}
		_, runsLater := node.(*ast.FuncLit)
		return !runsLater
	})
	return calls
}
