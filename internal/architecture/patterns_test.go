package architecture

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"strconv"
	"testing"
)

// A lazy.Regexp is compiled on first use, so a bad one would otherwise panic in whoever's session first needed it.
func TestEveryLazyPatternCompiles(t *testing.T) {
	constants := map[string]map[string]ast.Expr{} // by package and name
	for _, file := range source(t) {
		if constants[file.pkg] == nil {
			constants[file.pkg] = map[string]ast.Expr{}
		}
		for _, declaration := range file.syntax.Decls {
			if group, ok := declaration.(*ast.GenDecl); ok && group.Tok == token.CONST {
				for _, spec := range group.Specs {
					spec := spec.(*ast.ValueSpec)
					for i, value := range spec.Values {
						constants[file.pkg][spec.Names[i].Name] = value
					}
				}
			}
		}
	}

	seen := 0
	for _, file := range source(t) {
		for node := range ast.Preorder(file.syntax) {
			call, ok := node.(*ast.CallExpr)
			if !ok || types.ExprString(call.Fun) != "lazy.Regexp" {
				continue
			}
			seen++
			pattern, known := evaluate(call.Args[0], constants[file.pkg])
			if !known {
				t.Errorf("%s: build %s from strings and the package's own constants, so that it can be checked", file.name, types.ExprString(call))
			} else if _, err := regexp.Compile(pattern); err != nil {
				t.Errorf("%s: %v", file.name, err)
			}
		}
	}
	if seen == 0 {
		t.Error("found no lazy.Regexp")
	}
}

// evaluate gives the value of a sum of strings and constants.
func evaluate(expression ast.Expr, constants map[string]ast.Expr) (value string, known bool) {
	switch e := ast.Unparen(expression).(type) {
	case *ast.BasicLit:
		value, err := strconv.Unquote(e.Value)
		return value, err == nil
	case *ast.Ident:
		return evaluate(constants[e.Name], constants)
	case *ast.BinaryExpr:
		left, leftKnown := evaluate(e.X, constants)
		right, rightKnown := evaluate(e.Y, constants)
		return left + right, leftKnown && rightKnown
	}
	return "", false
}
