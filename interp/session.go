// Package interp is a session: entries of Go go in, and values come out. It binds
// the API that users type to package rdd, and reports on the session as plain data.
// It never touches the terminal.
package interp

import (
	"io"
	"reflect"
	"sync"
	"time"
	"weak"

	"github.com/gospark/gospark/interp/capture"
	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/eval"
	"github.com/gospark/gospark/interp/kernel"
	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/engine"
	"github.com/gospark/gospark/rdd/format/table"
	"github.com/gospark/gospark/rdd/source"
)

// Options configure a Session. The callbacks are all optional, and run on the goroutine of the user's code.
type Options struct {
	Memory memory.Config
	// Cluster, if set, is where jobs run instead of the embedded engine.
	Cluster *ClusterOptions
	// SplitSize is the bytes of input for each partition; 0 derives it from the input's size.
	SplitSize                    int64
	Zone                         *time.Location // nil means the local zone
	Strict, Overwrite, Interpret bool

	// Files are bound to args and to lines. With none, lines reads Data, if there is any.
	Files []string
	// Vars are bound as strings.
	Vars map[string]string
	// Data is what the path "-" reads. It is nil when standard input is the terminal or the script.
	Data io.Reader
	// Stdout and Stderr take what the user's code prints.
	Stdout, Stderr io.Writer

	// Show prints a value for Show. more says that it is a dataset's first rows, and that there are others.
	Show func(v Value, more bool) error
	// Print returns the format of a dataset's Print, and what takes its lines, which any goroutine may call.
	Print func() (table.Format, func(lines []byte) error)
	// Plot draws a slice of pairs for Plot; rows is the user's limit, or 0.
	Plot func(pairs Value, rows int) error
	// Finished is told of each job as it ends, failed ones too. Its notes include sources that have changed.
	Finished func(*engine.Report)
}

// Value is a value of the user's, with its type.
type Value struct {
	Type  *column.Type
	Value reflect.Value // addressable
}

// Variable is a name that the session has defined.
type Variable struct {
	Name string
	// Kind is "var", "const", "func" or "type".
	Kind string
	// TypeName is the type as the user would write it.
	TypeName string
	// Value is set for a variable, unless it holds a dataset, a broadcast, an accumulator or
	// the context: those have a Description, such as "RDD[string], 8 partitions, not computed yet".
	Value       Value
	Description string
}

// Result is the outcome of an entry that succeeded.
type Result struct {
	Entry int
	// Values holds the value of a final bare expression, or its several values, as res1, res2...
	Values []Variable
	// Defined holds the other variables that the entry defined.
	Defined []Variable
	// Effects works out what running the entry again could do.
	Effects func() capture.Effects
}

// Session evaluates entries. Use it from one goroutine, except for Progress.
type Session struct {
	options  Options
	machine  *eval.Machine
	compiler *kernel.Compiler
	engine   *engine.Engine
	cluster  *cluster // nil on the embedded engine
	context  *rdd.Context
	opener   *source.Opener
	// holders has the variables whose type is a dataset, oldest first.
	holders []eval.Variable

	mu         sync.Mutex
	jobs       []*engine.Report
	newest     *rdd.Dataset
	lastAction ranAction
	names      map[int]string              // the variable that holds each dataset, by its ID
	watched    []weak.Pointer[rdd.Dataset] // the sources
}

// Checker returns the session's names and types, for completion and :type. Only the session may define names.
func (s *Session) Checker() *check.Checker { return s.machine.Checker }

// SetOverwrite changes Options.Overwrite.
func (s *Session) SetOverwrite(allowed bool) { s.context.Overwrite = allowed }

// Progress describes the stage that is running, if any. It may be called from any goroutine.
func (s *Session) Progress() (engine.Progress, bool) {
	if s.cluster != nil {
		return s.cluster.Progress()
	}
	return s.engine.Progress()
}

// Close frees the session's memory and removes its scratch files.
func (s *Session) Close() error {
	if s.machine != nil {
		s.machine.Close()
	}
	if s.cluster != nil {
		s.cluster.Close()
	}
	s.opener.Close()
	return s.engine.Close()
}
