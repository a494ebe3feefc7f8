// Openings lists each if and switch, in the Go files named on standard input, that
// opens with anything but a declaration. A side effect there is easily missed.
package main

import (
	"bufio"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"log"
	"os"
)

func main() {
	files := token.NewFileSet()
	status := 0
	names := bufio.NewScanner(os.Stdin)
	for names.Scan() {
		file, err := parser.ParseFile(files, names.Text(), nil, parser.SkipObjectResolution)
		if err != nil {
			log.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if first := opening(node); first != nil && !declares(first) {
				fmt.Printf("%s: give this statement a line of its own\n", files.Position(first.Pos()))
				status = 1
			}
		}
	}
	os.Exit(status)
}

func opening(node ast.Node) ast.Stmt {
	switch node := node.(type) {
	case *ast.IfStmt:
		return node.Init
	case *ast.SwitchStmt:
		return node.Init
	case *ast.TypeSwitchStmt:
		return node.Init
	}
	return nil
}

func declares(statement ast.Stmt) bool {
	assignment, ok := statement.(*ast.AssignStmt)
	return ok && assignment.Tok == token.DEFINE
}
