package shell

import (
	"flag"
	"fmt"
	"go/token"
	"io"
	"os"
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

// flagParser fills settings from a command line.
type flagParser struct {
	settings *settings
	set      *flag.FlagSet
	invalid  error // the first bad value, in our own words

	// These make up the memory configuration, once all are known.
	budget int64
	cores  int
	conf   []setFlag
}

// parseArguments accepts flags and files in any order, up to a "--".
func parseArguments(arguments []string) (*settings, error) {
	s := &settings{vars: map[string]string{}, zone: time.Local, format: render.Table}
	p := &flagParser{settings: s, set: flag.NewFlagSet("", flag.ContinueOnError)}
	p.set.SetOutput(io.Discard)
	p.declareFlags()
	if err := p.parse(arguments); err != nil {
		return nil, err
	}
	s.memory = memory.NewConfig(p.budget, p.cores)
	for _, c := range p.conf {
		if err := s.configure(c.name, c.value); err != nil {
			return nil, fmt.Errorf("--conf: %w", err)
		}
	}
	if len(s.scripts)+len(s.check) == 0 && len(s.files) > 0 && isScript(s.files[0]) {
		s.scripts, s.files = []script{{path: s.files[0]}}, s.files[1:]
	}
	return s, s.validate()
}

// valued declares a flag that takes a value.
func (p *flagParser) valued(name string, parse func(string) error) {
	p.set.Func(name, "", func(value string) error {
		if err := parse(value); err != nil {
			p.invalid = fmt.Errorf("--%s: %w", name, err)
		}
		return p.invalid
	})
}

// setting is valued for a flag that describes the session, which :save and --resume repeat.
func (p *flagParser) setting(name string, parse func(string) error) {
	p.valued(name, func(value string) error {
		p.settings.flags = append(p.settings.flags, setFlag{name, value})
		return parse(value)
	})
}

func (p *flagParser) declareFlags() {
	s := p.settings
	p.valued("e", func(code string) error { s.scripts = append(s.scripts, script{code: code}); return nil })
	p.valued("f", func(path string) error { s.scripts = append(s.scripts, script{path: path}); return nil })
	p.valued("i", func(path string) error { s.scripts, s.stay = append(s.scripts, script{path: path}), true; return nil })
	p.valued("check", func(path string) error { s.check = append(s.check, path); return nil })
	p.setting("var", func(text string) error {
		name, value, ok := strings.Cut(text, "=")
		if !ok || !token.IsIdentifier(name) {
			return fmt.Errorf("%q is not NAME=VALUE, with a Go identifier for NAME", text)
		}
		s.vars[name] = value
		return nil
	})
	p.setting("conf", func(text string) error {
		key, value, ok := strings.Cut(text, "=")
		if !ok {
			return fmt.Errorf("%q is not KEY=VALUE", text)
		}
		p.conf = append(p.conf, setFlag{key, value})
		return nil
	})
	p.setting("memory", func(text string) (err error) { p.budget, err = positiveSize(text); return err })
	p.setting("split-size", func(text string) (err error) { s.splitSize, err = positiveSize(text); return err })
	p.setting("cores", func(text string) (err error) { p.cores, err = positiveNumber(text); return err })
	p.setting("master", func(url string) error {
		slots, cluster, err := parseMaster(url)
		if s.cluster = cluster; slots > 0 {
			p.cores = slots
		}
		return err
	})
	p.setting("format", func(name string) (err error) { s.format, err = render.ParseFormat(name); return err })
	p.setting("tz", func(name string) (err error) { s.zone, err = parseZone(name); return err })
	for name, target := range map[string]*bool{
		"update": &s.update, "resume": &s.resume, "keep-going": &s.keepGoing, "quiet": &s.quiet, "q": &s.quiet,
		"overwrite": &s.overwrite, "strict": &s.strict, "interpret": &s.interpret,
		"help": &s.help, "h": &s.help, "version": &s.version,
	} {
		p.set.BoolVar(target, name, false, "")
	}
}

// parse starts package flag again after each file, since it stops at the first.
func (p *flagParser) parse(arguments []string) error {
	s := p.settings
	for len(arguments) > 0 {
		if err := p.set.Parse(arguments); p.invalid != nil {
			return p.invalid
		} else if err != nil {
			return explainFlagError(p.set, err)
		}
		rest := p.set.Args()
		if used := len(arguments) - len(rest); len(rest) == 0 || used > 0 && arguments[used-1] == "--" {
			s.files = append(s.files, rest...)
			break
		}
		s.files, arguments = append(s.files, rest[0]), rest[1:]
	}
	p.set.Visit(func(f *flag.Flag) {
		if slices.Contains([]string{"quiet", "overwrite", "strict", "interpret"}, f.Name) {
			s.flags = append(s.flags, setFlag{f.Name, f.Value.String()})
		}
	})
	return nil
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
