// Package docs_test checks the manual's links, and that its tested programs are shown as they are.
package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	codeSpan  = regexp.MustCompile("`[^`\n]*`")
	link      = regexp.MustCompile(`\]\(([^)#]*)#?([^)]*)\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)$`)
	// GitHub leaves these characters out of a heading's anchor.
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func prose(t *testing.T, page string) string {
	t.Helper()
	return codeBlock.ReplaceAllString(read(t, page), "")
}

func anchors(t *testing.T, page string) (names []string) {
	t.Helper()
	for _, match := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		names = append(names, strings.ReplaceAll(words, " ", "-"))
	}
	return names
}

func blocks(t *testing.T, page, language string) (code []string) {
	t.Helper()
	for _, match := range codeBlock.FindAllStringSubmatch(read(t, page), -1) {
		if match[1] == language {
			code = append(code, match[2])
		}
	}
	return code
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, err := filepath.Glob("*.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range append(pages, "../README.md", "../CHANGELOG.md", "../CONTRIBUTING.md") {
		text := codeSpan.ReplaceAllString(prose(t, page), "")
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			path, anchor := match[1], match[2]
			if strings.Contains(path, "://") {
				continue
			}
			target := page
			if path != "" {
				target = filepath.Join(filepath.Dir(page), path)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(t, target), anchor) {
				t.Errorf("%s: %s has no heading #%s", page, target, anchor)
			}
		}
	}
}

func TestTutorialShowsItsProgram(t *testing.T) {
	program := strings.Join(blocks(t, "tutorial.md", "go"), "\n")
	if program != read(t, "../examples/tutorial/main.go") {
		t.Error("the tutorial's Go blocks differ from examples/tutorial/main.go")
	}
	output := "\t// Output:\n"
	for line := range strings.Lines(strings.Join(blocks(t, "tutorial.md", "text"), "")) {
		output += "\t// " + line
	}
	if !strings.Contains(read(t, "../examples/tutorial/main_test.go"), output+"}") {
		t.Error("the tutorial's output differs from that in examples/tutorial/main_test.go")
	}
}

func TestRecipesShowTheirTestedFunctions(t *testing.T) {
	tested := read(t, "../dbsl/duckdb/example_recipes_test.go")
	recipes := blocks(t, "recipes.md", "go")
	for _, name := range []string{"saveOrders", "applyChanges", "openTestDB"} {
		isTested := func(code string) bool { return strings.Contains(code, "func "+name) && strings.Contains(tested, code) }
		if !slices.ContainsFunc(recipes, isTested) {
			t.Errorf("recipes.md does not show %s as it is in example_recipes_test.go", name)
		}
	}
}
