package ship

import (
	"bytes"
	"go/types"
	"reflect"
	"slices"
	"sync"
	"time"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/cache"
	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/eval"
	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/column/graph"
	"github.com/gospark/gospark/rdd/function"
	"github.com/gospark/gospark/rdd/source"
)

// Replica follows the shell's session on a worker. It is a spark.Replica, for one goroutine.
type Replica struct {
	*codec
	// Stdout and Stderr are for the worker's session to print to.
	Stdout, Stderr Printed

	settings settingsRecord
	session  WorkerSession

	lastEvent  int
	loaded     *check.Entry // and not yet settled
	generation int

	// By record.
	datasets     map[int][]*rdd.Dataset
	broadcasts   map[int]*function.Broadcast
	accumulators map[int]*function.Accumulator
}

// WorkerSession is a session that has defined nothing, and whose backend is the worker.
type WorkerSession struct {
	Session
	Opener *source.Opener
	// Crowded reports that memory is short, so that what was rebuilt for earlier tasks should go.
	Crowded func() bool
}

// Printed gathers what a task prints.
type Printed struct {
	mu   sync.Mutex
	text []byte
}

func (p *Printed) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.text = append(p.text, text...)
	return len(text), nil
}

func (p *Printed) take() []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	text := bytes.Clone(p.text)
	p.text = nil
	return text
}

// NewReplica reads the settings that a root record names, and has start make a session with them.
// It sets the process's local time zone to the shell's.
func NewReplica(root int, fetch func(int) []byte, start func(*Replica, Settings) (WorkerSession, error)) (*Replica, error) {
	record, err := unpack[rootRecord](fetch(root))
	if err != nil {
		return nil, err
	}
	r := &Replica{accumulators: map[int]*function.Accumulator{}}
	if r.settings, err = unpack[settingsRecord](fetch(record.Settings)); err != nil {
		return nil, err
	}
	if r.session, err = start(r, r.settings.Settings); err != nil {
		return nil, err
	}
	r.codec = newCodec(r.session.Machine)
	r.machine.Observer = r
	time.Local = r.decodeZone(r.settings.Local)
	options := &r.session.Context.Options
	options.Strict, options.Now, options.Zone = r.settings.Strict, r.settings.Now.In(time.Local), time.Local
	if r.settings.UTC {
		options.Zone = time.UTC
	} else if r.settings.Zone != "" {
		options.Zone = r.decodeZone(r.settings.Zone)
	}
	r.forget()
	return r, nil
}

func (r *Replica) forget() {
	r.datasets, r.broadcasts = map[int][]*rdd.Dataset{}, map[int]*function.Broadcast{}
}

// Checked numbers an entry at the same point as the shell does.
func (r *Replica) Checked(entry *check.Entry) { r.addEntry(entry) }

// Declared and Settled need do nothing, since the replica itself causes them.
func (r *Replica) Declared(string, string) {}

// Settled: see Declared.
func (r *Replica) Settled(*check.Entry, bool, []*ssa.Global) {}

// rebuilder makes the datasets of one root record.
type rebuilder struct {
	*Replica
	root  rootRecord
	fetch func(int) []byte
}

// failure is the panic that ends a rebuilding from inside a decoder.
type failure struct{ error }

func must[T any](v T, err error) T {
	if err != nil {
		panic(failure{err})
	}
	return v
}

// Rebuild implements spark.Replica.
func (r *Replica) Rebuild(record int, fetch func(int) []byte) (_ *rdd.Dataset, err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case failure:
			err = p.error
		default:
			panic(p)
		}
	}()
	b := rebuilder{r, must(unpack[rootRecord](fetch(record))), fetch}
	b.catchUp()
	if b.root.Generation != r.generation || r.session.Crowded() {
		r.generation = b.root.Generation
		r.forget()
	}
	if b.root.Index == actionIndex {
		b.call(b.root.Recipe)
		return nil, nil
	}
	return b.datasetsOf(b.root.Recipe)[b.root.Index], nil
}

// catchUp applies the events that the replica has not seen. Their numbers ascend.
func (b rebuilder) catchUp() {
	var events []eventRecord
	for id := b.root.LastEvent; id > b.lastEvent; id = events[len(events)-1].Previous {
		events = append(events, must(unpack[eventRecord](b.fetch(id))))
	}
	for _, event := range slices.Backward(events) {
		switch event.Kind {
		case declared:
			must(b.machine.Checker.Declare(event.Name, event.Type))
		case undefined:
			b.machine.Checker.Undefine(event.Name)
		case checked:
			// An entry that was checked and then refused is refused here too, and settled as failed.
			entry, err := b.machine.Load(event.Source)
			if b.loaded = entry; entry == nil {
				panic(failure{err})
			}
		default:
			var kept []*ssa.Global
			for _, i := range event.Kept {
				kept = append(kept, b.loaded.Results[i])
			}
			b.machine.Settle(b.loaded, event.Kind == succeeded, kept)
		}
	}
	b.lastEvent = max(b.lastEvent, b.root.LastEvent)
}

func (b rebuilder) datasetsOf(recipe int) []*rdd.Dataset {
	if b.datasets[recipe] == nil {
		b.datasets[recipe] = b.call(recipe)
	}
	return b.datasets[recipe]
}

// call makes the call of a recipe, and returns the datasets that it defines.
func (b rebuilder) call(recipe int) (datasets []*rdd.Dataset) {
	record := must(unpack[recipeRecord](b.fetch(recipe)))
	if id, isSource := b.root.Layouts[recipe]; isSource {
		layout := must(unpack[source.Layout](b.fetch(id)))
		layout.Size = record.Bytes
		b.session.Opener.Follow(layout)
	}
	text := func(s source.Source) {
		datasets = append(datasets, b.session.Context.FromSource(s))
		datasets[0].Label("TextFile", rdd.Site{Entry: record.Call.Position.Entry, Text: record.Call.Text})
	}
	switch {
	case record.Hadoop != nil:
		text(record.Hadoop)
	case record.Name == "":
		text(must(b.session.Opener.TextFile()))
	default:
		h := &hooks{codec: b.codec, decodeHandle: b.decodeHandle}
		d := graph.NewDecoder(record.Encoded, h)
		site := eval.Site{Receiver: record.Receiver, Name: record.Name, Call: record.Call, Params: b.decodeTypes(d), Results: b.decodeTypes(d)}
		var args []reflect.Value
		for _, param := range site.Params {
			args = append(args, d.Value(b.universe.Erase(param)))
		}
		h.decodeGlobals(d)
		b.machine.Checker.SetLastEntry(record.Entry)
		datasets = b.session.datasetsIn(must(b.machine.Repeat(site, args)))
	}
	return datasets
}

func (b rebuilder) decodeTypes(d *graph.Decoder) (list []types.Type) {
	for range d.Number() {
		list = append(list, b.catalog.typ(d.Number()))
	}
	return list
}

func (b rebuilder) decodeHandle(d *graph.Decoder) value.Handle {
	switch d.Number() {
	case contextHandle:
		return value.Handle{Ref: b.session.RefTo(nil)}
	case datasetHandle:
		dataset := b.datasetsOf(d.Number())[d.Number()]
		if dataset.Unpersist(); d.Number() != 0 {
			must(0, dataset.Persist(cache.MemoryOnly))
		}
		return value.Handle{Ref: b.session.RefTo(dataset)}
	case broadcastHandle:
		id := d.Number()
		if b.broadcasts[id] == nil {
			h := &hooks{codec: b.codec, decodeHandle: b.decodeHandle}
			own := graph.NewDecoder(b.fetch(id), h)
			b.broadcasts[id] = &function.Broadcast{Value: h.decodeTyped(own)}
			h.decodeGlobals(own)
		}
		return value.Handle{Ref: b.broadcasts[id]}
	case accumulatorHandle:
		n := d.Number()
		if b.accumulators[n] == nil {
			b.accumulators[n] = &function.Accumulator{}
		}
		return value.Handle{Ref: b.accumulators[n]}
	}
	return value.Handle{}
}

// TakeEffects implements spark.Replica.
func (r *Replica) TakeEffects() []byte {
	r.machine.Flush()
	done := effects{Stdout: r.Stdout.take(), Stderr: r.Stderr.take(), Added: map[int][]function.Contribution{}}
	for n, accumulator := range r.accumulators {
		if added := accumulator.TakeContributions(); added != nil {
			done.Added[n] = added
		}
	}
	if len(done.Stdout)+len(done.Stderr)+len(done.Added) == 0 {
		return nil
	}
	return pack(done)
}
