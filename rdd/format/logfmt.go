package format

import (
	"errors"
	"fmt"
	"strings"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/field"
	"github.com/gospark/gospark/rdd/format/jsonlex"
	"github.com/gospark/gospark/rdd/format/shape"
)

// Past maxKeysWithFlags, no more bare keys are learnt.
const maxKeysWithFlags = 64

var errNoPairs = errors.New("not logfmt: no key=value")

// Logfmt returns a parser of lines of key=value pairs. t is a struct or a map.
func Logfmt(t *column.Type, o Options) (*Parser, error) {
	bind, start := field.Bind, startLogfmt
	if t.Kind == column.Map {
		bind, start = field.Whole, func(r *Reader) grammar { return &logfmtMaps{Reader: r} }
	}
	binding, err := bind(t, "logfmt")
	if err != nil {
		return nil, err
	}
	return newParser(binding, o, start), nil
}

// Pairs calls visit with each key of a logfmt line and the span of its value, which
// is a Flag if it has none. It fails if the line is not logfmt, perhaps after some calls.
func Pairs(line string, visit func(key string, value field.Span)) error {
	err := errNoPairs
	for i := 0; ; {
		for i < len(line) && line[i] <= ' ' {
			i++
		}
		if i == len(line) {
			return err
		}
		start := i
		for i < len(line) && line[i] > ' ' && line[i] != '=' && line[i] != '"' {
			i++
		}
		key := line[start:i]
		switch {
		case key == "" || jsonlex.Is(line, i, '"'):
			return unexpected(line, i)
		case !jsonlex.Is(line, i, '='):
			visit(key, field.NewSpan(i, i, field.Flag))
			continue
		case jsonlex.Is(line, i+1, '"'):
			start = i + 2
			if i = closingQuote(line, start); i < 0 {
				return fmt.Errorf("not logfmt: the quote at column %d is never closed", start)
			}
			if i+1 < len(line) && line[i+1] > ' ' {
				return unexpected(line, i+1)
			}
			visit(key, quotedSpan(line, start, i))
			i++
		default:
			for start = i + 1; i < len(line) && line[i] > ' '; {
				i++
			}
			visit(key, field.NewSpan(start, i, field.Text))
		}
		err = nil
	}
}

func unexpected(line string, i int) error {
	return fmt.Errorf("not logfmt: unexpected %q at column %d", line[i:i+1], i+1)
}

// closingQuote returns the index of the first quote from i on that no backslash escapes, or -1.
func closingQuote(line string, i int) int {
	for ; i < len(line); i += 2 {
		if i = jsonlex.Plain(line, i, 0); jsonlex.Is(line, i, '"') {
			return i
		}
	}
	return -1
}

func quotedSpan(line string, start, end int) field.Span {
	return field.NewSpan(start, end, field.TextKind(strings.IndexByte(line[start:end], '\\') >= 0))
}

type logfmtKey struct {
	slot  int
	after shape.State
}

type logfmtGrammar struct {
	keyed
	trail
	known map[string]logfmtKey
}

func startLogfmt(r *Reader) grammar {
	return &logfmtGrammar{keyed: newKeyed(r), known: map[string]logfmtKey{}}
}

func (g *logfmtGrammar) read(row int, line string) error {
	g.begin(g.Reader.graph)
	err := Pairs(line, func(name string, value field.Span) {
		key, known := g.known[name]
		if !known {
			key.slot, _ = g.resolve(g.binding.Root, "", name)
			// Stray words of prose would crowd out the real keys.
			stray := value.Kind() == field.Flag && (!g.learning || g.state == shape.Start || len(g.known) >= maxKeysWithFlags)
			if known = !stray && g.mayRemember(name); known {
				key.after = g.Reader.graph.NewState()
				g.known[strings.Clone(name)] = key
			}
		}
		*g.table.At(key.slot, row) = value
		edge, end := shape.Edge{Value: shape.Word, Slot: key.slot}, value.End()
		switch {
		case value.Kind() == field.Flag:
			// A line may end in any state, so none may be reached without a pair.
			known = known && g.state != shape.Start
			edge.Value, edge.Kind = shape.Suffix, field.Flag
		case line[value.Start()-1] == '"':
			edge.Value, end = shape.Quoted, end+1
		}
		g.learning = g.learning && known
		g.step(line, value.Start(), end, edge, key.after)
	})
	if err == nil {
		g.end(line)
	}
	return err
}

// logfmtMaps fills maps, by respelling each line as a JSON object.
type logfmtMaps struct {
	*Reader
	objects []string
	json    []byte
}

func (g *logfmtMaps) read(row int, line string) error {
	g.objects = append(g.objects, make([]string, row+1-len(g.objects))...)
	start, separator := len(g.json), byte('{')
	err := Pairs(line, func(key string, value field.Span) {
		g.json = append(appendQuoted(append(g.json, separator), key), ':')
		switch separator = ','; value.Kind() {
		case field.Flag:
			g.json = append(g.json, "true"...)
		case field.Escaped:
			g.json = appendQuoted(g.json, jsonlex.Unescape(value.In(line)))
		default:
			g.json = appendQuoted(g.json, value.In(line))
		}
	})
	g.json = append(g.json, '}')
	g.objects[row] = unsafe.String(&g.json[start], len(g.json)-start)
	return err
}

// appendQuoted differs from encoding/json in keeping bytes that are not UTF-8.
func appendQuoted(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for {
		i := jsonlex.Plain(s, 0, ' ')
		if dst = append(dst, s[:i]...); i == len(s) {
			return append(dst, '"')
		}
		dst, s = fmt.Appendf(dst, `\u%04x`, s[i]), s[i+1:]
	}
}

func (g *logfmtMaps) fill() {
	g.builder.FillText(0, append(g.objects, make([]string, len(g.lines)-len(g.objects))...))
	g.objects, g.json = g.objects[:0], g.json[:0]
}
