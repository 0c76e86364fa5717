// Package complete answers Tab, and suggests what a misspelt name was meant to be.
//
// It repairs the unfinished entry by closing what is open, has the checker
// type it, and reads the candidates from the types.
package complete

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Completion is what Tab may put in place of the bytes from Start to the cursor.
type Completion struct {
	Start      int
	Candidates []Candidate
}

// Candidate is one choice of a Completion.
type Candidate struct {
	Text   string // what is put in
	Label  string // names it in a menu
	Detail string // a signature or a sentence, shown with it
}

// Among keeps the candidates that start with what was typed, in order. If
// there are none it ignores case and underscores, and then looks inside names.
func Among(candidates []Candidate, typed string, start int) Completion {
	folded := fold(typed)
	for _, matches := range []func(string) bool{
		func(label string) bool { return strings.HasPrefix(label, typed) },
		func(label string) bool { return strings.HasPrefix(fold(label), folded) },
		func(label string) bool { return len(folded) > 2 && strings.Contains(fold(label), folded) },
	} {
		kept := slices.DeleteFunc(slices.Clone(candidates), func(c Candidate) bool { return !matches(c.Label) })
		if len(kept) > 0 {
			slices.SortStableFunc(kept, func(a, b Candidate) int { return cmp.Compare(a.Label, b.Label) })
			return Completion{start, slices.CompactFunc(kept, func(a, b Candidate) bool { return a.Label == b.Label })}
		}
	}
	return Completion{Start: start}
}

// Word is Among for plain words.
func Word[W ~string](words []W, typed string, start int) Completion {
	candidates := make([]Candidate, len(words))
	for i, word := range words {
		candidates[i] = Candidate{Text: string(word), Label: string(word)}
	}
	return Among(candidates, typed, start)
}

func fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// Paths completes a file's path, of which typed is written from start on.
// spell gives a path as it must be written there.
func Paths(typed string, start int, spell func(path string) string) Completion {
	directory, name := filepath.Split(typed)
	listed := cmp.Or(directory, ".")
	if rest, ok := strings.CutPrefix(listed, "~/"); ok {
		home, _ := os.UserHomeDir()
		listed = filepath.Join(home, rest)
	}
	files, _ := os.ReadDir(listed) // what cannot be listed has no candidates
	completion := Completion{Start: start}
	for _, file := range files {
		label := file.Name()
		if !strings.HasPrefix(label, name) || name == "" && label[0] == '.' {
			continue
		}
		if isDirectory(listed, file) {
			label += "/"
		}
		completion.Candidates = append(completion.Candidates, Candidate{Text: spell(directory + label), Label: label})
	}
	return completion
}

func isDirectory(parent string, file os.DirEntry) bool {
	if file.Type()&os.ModeSymlink == 0 {
		return file.IsDir()
	}
	target, err := os.Stat(filepath.Join(parent, file.Name()))
	return err == nil && target.IsDir()
}
