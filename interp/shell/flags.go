package shell

import (
	"errors"
	"flag"
	"fmt"
	"go/token"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gospark/gospark/interp"
	"github.com/gospark/gospark/interp/complete"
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

// parseArguments accepts flags and files in any order, up to a "--".
func parseArguments(arguments []string) (*settings, error) {
	s := &settings{vars: map[string]string{}, zone: time.Local, format: render.Table}
	var budget int64
	var cores int
	var conf []setFlag

	set := flag.NewFlagSet("", flag.ContinueOnError)
	set.SetOutput(io.Discard)
	var invalid error
	valued := func(name string, parse func(string) error) {
		set.Func(name, "", func(value string) error {
			if err := parse(value); err != nil {
				invalid = fmt.Errorf("--%s: %w", name, err)
			}
			return invalid
		})
	}
	setting := func(name string, parse func(string) error) {
		valued(name, func(value string) error {
			s.flags = append(s.flags, setFlag{name, value})
			return parse(value)
		})
	}
	valued("e", func(code string) error { s.scripts = append(s.scripts, script{code: code}); return nil })
	valued("f", func(path string) error { s.scripts = append(s.scripts, script{path: path}); return nil })
	valued("i", func(path string) error { s.scripts, s.stay = append(s.scripts, script{path: path}), true; return nil })
	valued("check", func(path string) error { s.check = append(s.check, path); return nil })
	setting("var", func(text string) error {
		name, value, ok := strings.Cut(text, "=")
		if !ok || !token.IsIdentifier(name) {
			return fmt.Errorf("%q is not NAME=VALUE, with a Go identifier for NAME", text)
		}
		s.vars[name] = value
		return nil
	})
	setting("conf", func(text string) error {
		key, value, ok := strings.Cut(text, "=")
		if !ok {
			return fmt.Errorf("%q is not KEY=VALUE", text)
		}
		conf = append(conf, setFlag{key, value})
		return nil
	})
	setting("memory", func(text string) (err error) { budget, err = positiveSize(text); return err })
	setting("split-size", func(text string) (err error) { s.splitSize, err = positiveSize(text); return err })
	setting("cores", func(text string) (err error) { cores, err = positiveNumber(text); return err })
	setting("master", func(url string) error {
		slots, cluster, err := parseMaster(url)
		if s.cluster = cluster; slots > 0 {
			cores = slots
		}
		return err
	})
	setting("format", func(name string) (err error) { s.format, err = render.ParseFormat(name); return err })
	setting("tz", func(name string) (err error) { s.zone, err = parseZone(name); return err })
	for name, target := range map[string]*bool{
		"update": &s.update, "resume": &s.resume, "keep-going": &s.keepGoing, "quiet": &s.quiet, "q": &s.quiet,
		"overwrite": &s.overwrite, "strict": &s.strict, "interpret": &s.interpret,
		"help": &s.help, "h": &s.help, "version": &s.version,
	} {
		set.BoolVar(target, name, false, "")
	}

	for len(arguments) > 0 {
		if err := set.Parse(arguments); invalid != nil {
			return nil, invalid
		} else if err != nil {
			return nil, explainFlagError(set, err)
		}
		rest := set.Args()
		if used := len(arguments) - len(rest); len(rest) == 0 || used > 0 && arguments[used-1] == "--" {
			s.files = append(s.files, rest...)
			break
		}
		s.files, arguments = append(s.files, rest[0]), rest[1:]
	}
	set.Visit(func(f *flag.Flag) {
		if slices.Contains([]string{"quiet", "overwrite", "strict", "interpret"}, f.Name) {
			s.flags = append(s.flags, setFlag{f.Name, f.Value.String()})
		}
	})

	s.memory = memory.NewConfig(budget, cores)
	for _, c := range conf {
		if err := s.configure(c.name, c.value); err != nil {
			return nil, fmt.Errorf("--conf: %w", err)
		}
	}
	if len(s.scripts)+len(s.check) == 0 && len(s.files) > 0 && isScript(s.files[0]) {
		s.scripts, s.files = []script{{path: s.files[0]}}, s.files[1:]
	}
	return s, s.validate()
}

func (s *settings) validate() error {
	switch {
	case s.update && len(s.check) == 0:
		return errors.New("--update needs --check FILE")
	case len(s.check) > 0 && (len(s.scripts) > 0 || s.resume):
		return errors.New("--check cannot be combined with -e, -f, -i or --resume")
	}
	return s.memory.Validate()
}

// takesData reports whether piped input is data, as it is when a FILE is "-" or all the code comes from elsewhere.
func (s *settings) takesData() bool {
	return (len(s.scripts) > 0 && !s.stay || slices.Contains(s.files, "-")) && !slices.Contains(s.scripts, script{path: "-"})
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
			arguments = append(arguments, "--"+f.name+"="+f.value)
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
		overrides = append(overrides, "--"+f.name+"="+f.value)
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

func explainFlagError(set *flag.FlagSet, err error) error {
	reason, name, _ := strings.Cut(err.Error(), ": -")
	dashed := func(name string) string { return strings.Repeat("-", min(len(name), 2)) + name }
	switch reason {
	case "flag needs an argument":
		return fmt.Errorf("%s needs a value", dashed(name))
	case "flag provided but not defined":
		var names []string
		set.VisitAll(func(f *flag.Flag) { names = append(names, f.Name) })
		if meant := complete.Nearest(name, names); meant != "" {
			return fmt.Errorf("unknown flag %s; did you mean %s?", dashed(name), dashed(meant))
		}
		return fmt.Errorf("unknown flag %s", dashed(name))
	}
	return err
}

func positiveSize(text string) (int64, error) {
	size, err := memory.ParseSize(text)
	if err == nil && size <= 0 {
		err = fmt.Errorf("%q is not above zero", text)
	}
	return size, err
}

func positiveNumber(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n <= 0 {
		return 0, fmt.Errorf("%q is not a whole number above zero", text)
	}
	return n, nil
}

// parseMaster returns the N of local[N], or 0 for as many as there are cores, or else a cluster.
func parseMaster(url string) (slots int, cluster *interp.ClusterOptions, err error) {
	if url == "local" || url == "local[*]" {
		return 0, nil, nil
	}
	if number, ok := strings.CutPrefix(url, "local["); ok && strings.HasSuffix(number, "]") {
		slots, err = positiveNumber(strings.TrimSuffix(number, "]"))
		return slots, nil, err
	}
	if !regexp.MustCompile(`^(yarn|(spark|k8s)://.+|local-cluster\[.+\])$`).MatchString(url) {
		return 0, nil, fmt.Errorf("%q is no master; write local, local[N], spark://HOST:PORT, yarn, k8s://URL or local-cluster[N,CORES,MIB]", url)
	}
	return 0, &interp.ClusterOptions{Master: url}, nil
}

// configure applies one --conf. On a cluster, Spark's keys are Spark's.
func (s *settings) configure(key, value string) (err error) {
	switch {
	case s.cluster != nil && strings.HasPrefix(key, "spark."):
		s.cluster.Conf = append(s.cluster.Conf, key+"="+value)
	case s.cluster != nil && key == "gospark.worker.memory":
		s.cluster.WorkerMemory, err = positiveSize(value)
	default:
		err = s.memory.Set(key, value)
	}
	return err
}

// parseZone takes a name from the time zone database, or an offset such as +05:30.
func parseZone(name string) (*time.Location, error) {
	for _, layout := range []string{"Z07:00", "Z0700", "Z07"} {
		if t, err := time.Parse(layout, name); err == nil {
			_, offset := t.Zone()
			return time.FixedZone(name, offset), nil
		}
	}
	if strings.EqualFold(name, "utc") {
		return time.UTC, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("unknown time zone %q; write it like UTC, Europe/Paris or +05:30", name)
	}
	return zone, nil
}

// isScript recognises a script that was run by its #! line, or named without -f.
func isScript(path string) bool {
	if strings.HasSuffix(path, ".gos") {
		return true
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	head, _ := io.ReadAll(io.LimitReader(file, 512))
	return regexp.MustCompile(`^#!.*gospark-shell`).Match(head)
}
