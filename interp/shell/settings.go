package shell

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gospark/gospark/interp"
	"github.com/gospark/gospark/interp/render"
	"github.com/gospark/gospark/memory"
)

// settings is a parsed command line.
type settings struct {
	files   []string
	scripts []script
	stay    bool // at the prompt, after the scripts

	vars      map[string]string
	memory    memory.Config
	cluster   *interp.ClusterOptions // nil for the embedded engine
	splitSize int64
	zone      *time.Location
	format    render.Format

	check                            []string
	update, resume, keepGoing, quiet bool
	overwrite, strict, interpret     bool
	help, version                    bool
	// flags are those that describe the session, rather than what to do in it.
	flags []setFlag
}

// script is code from -e, or the path given to -f or -i.
type script struct{ code, path string }

type setFlag struct{ name, value string }

func (f setFlag) String() string { return "--" + f.name + "=" + f.value }

func (s *settings) validate() error {
	switch {
	case s.update && len(s.check) == 0:
		return errors.New("--update needs --check FILE")
	case len(s.check) > 0 && (len(s.scripts) > 0 || s.resume):
		return errors.New("--check cannot be combined with -e, -f, -i or --resume")
	}
	return s.memory.Validate()
}

// readsEntries reports whether entries come from the prompt or from standard input, after any scripts.
func (s *settings) readsEntries() bool { return len(s.scripts) == 0 || s.stay }

// takesData reports whether piped input is data, as it is when a FILE is "-" or all the code comes from elsewhere.
func (s *settings) takesData() bool {
	return (!s.readsEntries() || slices.Contains(s.files, "-")) && !slices.Contains(s.scripts, script{path: "-"})
}

// anchorPaths makes the paths of the command line mean the same from another directory.
func (s *settings) anchorPaths(directory string) {
	anchor := func(path *string) {
		if *path != "" && *path != "-" && !filepath.IsAbs(*path) && !strings.HasPrefix(*path, "~/") {
			*path = filepath.Join(directory, *path)
		}
	}
	for i := range s.files {
		anchor(&s.files[i])
	}
	for i := range s.scripts {
		anchor(&s.scripts[i].path)
	}
}

// arguments spells out a command line that starts a like session, with the flags that keep accepts.
func (s *settings) arguments(keep func(name string) bool) []string {
	var arguments []string
	for _, f := range s.flags {
		if keep(f.name) {
			arguments = append(arguments, f.String())
		}
	}
	if slices.ContainsFunc(s.files, func(file string) bool { return strings.HasPrefix(file, "-") }) {
		arguments = append(arguments, "--")
	}
	return append(arguments, s.files...)
}

// over returns the settings of an earlier command line, overridden by the flags of s, and by its files if it has any.
func (s *settings) over(earlier []string) (*settings, error) {
	var overrides []string
	for _, f := range s.flags {
		overrides = append(overrides, f.String())
	}
	end := len(earlier)
	if i := slices.Index(earlier, "--"); i >= 0 {
		end = i
	}
	merged, err := parseArguments(slices.Concat(earlier[:end], overrides, earlier[end:]))
	if err == nil && len(s.files) > 0 {
		merged.files = s.files
	}
	return merged, err
}
