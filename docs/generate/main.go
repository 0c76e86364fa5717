// Command generate writes docs/operations.md from the API's declarations.
package main

import (
	"fmt"
	"log"
	"os"
	"regexp"
	"strings"
)

//go:generate go run . ../../interp/check/api.go.txt ../operations.md

func main() {
	declarations, err := os.ReadFile(os.Args[1])
	if err == nil {
		err = os.WriteFile(os.Args[2], []byte(page(string(declarations))), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// page relies on the file's shape: an introduction, the types and constants, and then
// sections of functions, each with its comment and a blank line after it.
func page(declarations string) string {
	var out strings.Builder
	introduction, rest, _ := strings.Cut(declarations, "package gospark\n")
	sections := strings.Split(rest, "\n// == ")
	fmt.Fprintf(&out, "# Operations\n\n<!-- Generated from interp/check/api.go.txt by go generate. -->\n\n%s\n`:doc NAME` shows the same at the prompt.\n", uncomment(introduction))
	described := map[string]bool{} // RDD's methods, each with its comment
	for _, section := range sections[1:] {
		title, functions, _ := strings.Cut(section, " ==\n")
		fmt.Fprintf(&out, "\n## %s\n\n| Declaration | What it does |\n|---|---|\n", title)
		var shared []string
		for function := range strings.SplitSeq(strings.TrimSpace(functions), "\n\n") {
			comment, signature, _ := strings.Cut(function, "\nfunc ")
			receiver, name := splitMethod(signature)
			if receiver == "RDD" {
				described[name+comment] = true
			} else if receiver == "PairRDD" && described[name+comment] {
				shared = append(shared, "`"+name+"`")
				continue
			}
			escape := strings.NewReplacer("|", `\|`, "\n", " ")
			fmt.Fprintf(&out, "| `%s` | %s |\n", escape.Replace(signature), escape.Replace(uncomment(comment)))
		}
		if shared != nil {
			fmt.Fprintf(&out, "\nThese work as they do on an `RDD[Pair[K, V]]`, except that a dataset of pairs is a `PairRDD`: %s.\n", strings.Join(shared, ", "))
		}
	}
	types := sections[0][strings.Index(sections[0], "type ("):]
	fmt.Fprintf(&out, "\n## Types and storage levels\n\n```go\n%s```\n", strings.ReplaceAll(types, "struct{ ref any }", "struct{ /* opaque */ }"))
	return out.String()
}

// splitMethod returns the names in "(RDD[T]) Count() int", or nothing for a function.
func splitMethod(signature string) (receiver, name string) {
	if names := regexp.MustCompile(`^\((\w+).*?\) (\w+)`).FindStringSubmatch(signature); names != nil {
		return names[1], names[2]
	}
	return "", ""
}

func uncomment(comment string) string {
	return strings.NewReplacer("// ", "", "//\n", "\n").Replace(comment)
}
