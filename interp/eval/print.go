package eval

import (
	"encoding/gob"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"log"
	"reflect"
	"text/template"
)

// This file has the shims of the functions that go through a whole value, to print or encode it.
// Each keeps other goroutines from writing to maps meanwhile (maps.go), and refuses an endless value (cycles.go).

// guardPrint guards a function such as fmt.Sprint.
func guardPrint(m *Machine, sprint func(...any) string) func(...any) string {
	return func(args ...any) string {
		defer m.holdMaps()()
		return sprint(printable(args)...)
	}
}

// guardPrintf guards a function such as fmt.Sprintf.
func guardPrintf[R any](m *Machine, sprintf func(string, ...any) R) func(string, ...any) R {
	return func(format string, args ...any) R {
		defer m.holdMaps()()
		return sprintf(format, printableBy(format, args)...)
	}
}

func (m *Machine) addFormatShims(shims map[string]any) {
	shims["fmt.Sprint"], shims["fmt.Sprintln"] = guardPrint(m, fmt.Sprint), guardPrint(m, fmt.Sprintln)
	shims["fmt.Sprintf"], shims["fmt.Errorf"] = guardPrintf(m, fmt.Sprintf), guardPrintf(m, fmt.Errorf)

	for suffix, appendTo := range map[string]func([]byte, ...any) []byte{"": fmt.Append, "ln": fmt.Appendln} {
		guarded := func(text []byte, args ...any) []byte {
			defer m.holdMaps()()
			return appendTo(text, printable(args)...)
		}
		shims["fmt.Append"+suffix] = guarded
		shims["fmt.Print"+suffix] = func(args ...any) (int, error) { return m.print(guarded(nil, args...)) }
	}
	appendf := func(text []byte, format string, args ...any) []byte {
		defer m.holdMaps()()
		return fmt.Appendf(text, format, printableBy(format, args)...)
	}
	shims["fmt.Appendf"] = appendf
	shims["fmt.Printf"] = func(format string, args ...any) (int, error) { return m.print(appendf(nil, format, args...)) }

	for suffix, fprint := range map[string]func(io.Writer, ...any) (int, error){"": fmt.Fprint, "ln": fmt.Fprintln} {
		shims["fmt.Fprint"+suffix] = func(w io.Writer, args ...any) (int, error) {
			defer m.holdMaps()()
			return fprint(m.unheld(w), printable(args)...)
		}
	}
	shims["fmt.Fprintf"] = func(w io.Writer, format string, args ...any) (int, error) {
		defer m.holdMaps()()
		return fmt.Fprintf(m.unheld(w), format, printableBy(format, args)...)
	}
}

// print writes nothing for an entry that was stopped inside a String method, whose panic fmt has swallowed.
func (m *Machine) print(text []byte) (int, error) {
	m.threadOrDefault().poll()
	return m.stdout.Write(text)
}

// addLogShims gives the session a standard logger of its own, and keeps Fatal from ending the process.
func (m *Machine) addLogShims(shims map[string]any) {
	std := log.New(m.stderr, "", log.LstdFlags)
	for name, shim := range map[string]any{
		"Default": func() *log.Logger { return std },
		"Flags":   std.Flags, "Prefix": std.Prefix, "Writer": std.Writer, "Output": std.Output,
		"SetFlags": std.SetFlags, "SetPrefix": std.SetPrefix, "SetOutput": std.SetOutput,
	} {
		shims["log."+name] = shim
	}
	sprint, sprintln, sprintf := guardPrint(m, fmt.Sprint), guardPrint(m, fmt.Sprintln), guardPrintf(m, fmt.Sprintf)
	for name, emit := range map[string]func(*log.Logger, string){
		"Print": func(l *log.Logger, text string) { l.Print(text) },
		"Panic": func(l *log.Logger, text string) { l.Panic(text) },
		"Fatal": func(l *log.Logger, text string) {
			l.Print(text)
			m.threadOrDefault().die(&ExitError{Code: 1, Fatal: true})
		},
	} {
		function, method := "log."+name, "(*log.Logger)."+name
		shims[function] = func(args ...any) { emit(std, sprint(args...)) }
		shims[function+"ln"] = func(args ...any) { emit(std, sprintln(args...)) }
		shims[function+"f"] = func(format string, args ...any) { emit(std, sprintf(format, args...)) }
		shims[method] = func(l *log.Logger, args ...any) { emit(l, sprint(args...)) }
		shims[method+"ln"] = func(l *log.Logger, args ...any) { emit(l, sprintln(args...)) }
		shims[method+"f"] = func(l *log.Logger, format string, args ...any) { emit(l, sprintf(format, args...)) }
	}
}

func (m *Machine) addTemplateShims(shims map[string]any) {
	shims["(*text/template.Template).Execute"] = func(t *template.Template, w io.Writer, data any) error {
		defer m.holdMaps()()
		checkForTemplate(data)
		return t.Execute(m.unheld(w), data)
	}
	shims["(*text/template.Template).ExecuteTemplate"] = func(t *template.Template, w io.Writer, name string, data any) error {
		defer m.holdMaps()()
		checkForTemplate(data)
		return t.ExecuteTemplate(m.unheld(w), name, data)
	}
	shims["text/template.HTMLEscaper"] = guardPrint(m, template.HTMLEscaper)
	shims["text/template.JSEscaper"] = guardPrint(m, template.JSEscaper)
	shims["text/template.URLQueryEscaper"] = guardPrint(m, template.URLQueryEscaper)
}

// addEncodingShims leaves cycles to json, which finds them itself. xml encodes no map, and
// a gob encoder cannot hold the maps, since it waits for the other goroutines that use it.
func (m *Machine) addEncodingShims(shims map[string]any) {
	shims["encoding/json.Marshal"] = func(v any) ([]byte, error) { defer m.holdMaps()(); return json.Marshal(v) }
	shims["encoding/json.MarshalIndent"] = func(v any, prefix, indent string) ([]byte, error) {
		defer m.holdMaps()()
		return json.MarshalIndent(v, prefix, indent)
	}
	shims["encoding/json.Unmarshal"] = func(data []byte, v any) error { defer m.holdMaps()(); return json.Unmarshal(data, v) }
	shims["encoding/json.NewEncoder"] = func(w io.Writer) *json.Encoder { return json.NewEncoder(m.releasingWriter(w)) }
	shims["(*encoding/json.Encoder).Encode"] = func(e *json.Encoder, v any) error { defer m.holdMaps()(); return e.Encode(v) }
	shims["reflect.DeepEqual"] = func(x, y any) bool { defer m.holdMaps()(); return reflect.DeepEqual(x, y) }

	encodeGob := func(e *gob.Encoder, v reflect.Value) error {
		m.Steadily(func() { checkForGob(v) })
		return e.EncodeValue(v)
	}
	shims["(*encoding/gob.Encoder).Encode"] = func(e *gob.Encoder, v any) error { return encodeGob(e, reflect.ValueOf(v)) }
	shims["(*encoding/gob.Encoder).EncodeValue"] = encodeGob

	shims["encoding/xml.Marshal"] = func(v any) ([]byte, error) { return xml.Marshal(checkForXML(v)) }
	shims["encoding/xml.MarshalIndent"] = func(v any, prefix, indent string) ([]byte, error) {
		return xml.MarshalIndent(checkForXML(v), prefix, indent)
	}
	shims["(*encoding/xml.Encoder).Encode"] = func(e *xml.Encoder, v any) error { return e.Encode(checkForXML(v)) }
	shims["(*encoding/xml.Encoder).EncodeElement"] = func(e *xml.Encoder, v any, start xml.StartElement) error {
		return e.EncodeElement(checkForXML(v), start)
	}
}
