package race

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"
)

//go:embed questions/*.txt
var builtIn embed.FS

// Question is one task, spelt for each tool. docs/benchmark.md describes its file.
type Question struct {
	Name, Title string
	inputs      []string
	recipes     map[string]string   // shell commands for the inputs that the generator does not write
	setups      map[string]string   // by tool: declarations and caching, before the clock starts
	programs    map[string][]string // by tool: a peer's fastest spelling counts
	followUp    bool                // asked of a table in memory, so timed inside each tool
	saves       bool                // the answer is what the programs write to outputMark
}

// outputMark stands in a program for the path that it saves to.
const outputMark = "$OUT"

// Load reads the questions whose names match a pattern, or all if there is none, from folder
// or, if that is empty, from the built-in set.
func Load(folder string, patterns []string) ([]Question, error) {
	files, dir := fs.FS(builtIn), "questions"
	if folder != "" {
		files, dir = os.DirFS(folder), "."
	}
	paths, err := fs.Glob(files, path.Join(dir, "*.txt"))
	if err != nil {
		return nil, err
	}
	if len(patterns) == 0 {
		patterns = []string{"*"}
	}
	var questions []Question
	for _, pattern := range patterns {
		found := false
		for _, p := range paths {
			name := strings.TrimSuffix(path.Base(p), ".txt")
			if match, _ := path.Match(pattern, name); !match {
				continue
			}
			found = true
			text, err := fs.ReadFile(files, p)
			if err != nil {
				return nil, err
			}
			q, err := parseQuestion(name, text)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", p, err)
			}
			questions = append(questions, q)
		}
		if !found {
			return nil, fmt.Errorf("no question matches %q", pattern)
		}
	}
	return questions, nil
}

func parseQuestion(name string, text []byte) (Question, error) {
	archive := txtar.Parse(text)
	q := Question{Name: name, recipes: map[string]string{}, setups: map[string]string{}, programs: map[string][]string{}}
	q.Title, _, _ = strings.Cut(string(archive.Comment), "\n")
	for line := range strings.Lines(string(archive.Comment)) {
		if inputs, ok := strings.CutPrefix(line, "inputs:"); ok {
			q.inputs = strings.Fields(inputs)
		}
		q.followUp = q.followUp || strings.TrimSpace(line) == "timing: inside"
	}
	for _, section := range archive.Files {
		code := strings.TrimSpace(string(section.Data))
		first, rest, _ := strings.Cut(section.Name, " ")
		known := first == ours || slices.Contains(Peers(), first)
		switch {
		case first == "make" && rest != "":
			q.recipes[rest] = code
		case known && rest == "setup":
			q.setups[first] = code
		case known && rest == "":
			q.programs[first] = append(q.programs[first], code)
			q.saves = q.saves || strings.Contains(code, outputMark)
		default:
			return q, fmt.Errorf("unknown section %q", section.Name)
		}
	}
	if len(q.programs[ours]) != 1 {
		return q, fmt.Errorf("a question needs exactly one %q section", ours)
	}
	return q, nil
}
