package ship

import (
	"context"
	"errors"
	"fmt"
	"go/types"
	"io"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/eval"
	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/column/graph"
	"github.com/gospark/gospark/rdd/function"
	"github.com/gospark/gospark/rdd/source"
	"github.com/gospark/gospark/rdd/spark"
)

// Shipper records the shell's session. It is its machine's eval.Observer, and a spark.Shipper.
type Shipper struct {
	*codec
	session        Session
	stdout, stderr io.Writer
	settings       *spark.Record
	lastID         atomic.Int64

	origins      attached[rdd.Dataset, origin]
	broadcasts   attached[function.Broadcast, *recipe]
	accumulators attached[function.Accumulator, int]
	byNumber     sync.Map // an accumulator's number to a weak pointer to it

	mu         sync.Mutex
	lastEvent  *spark.Record
	generation int
	extendedAt int // the last entry that declared methods on an earlier type
	// assigned is a variable of the library's that some entry assigns to, which no worker would.
	assigned *ssa.Global
}

// recipe is the record of a call or of a broadcast's value. It keeps no dataset alive.
type recipe struct {
	record  *spark.Record
	parents []*recipe
	code    []*ssa.Function // that its values can lead to
	entry   int             // during which it was made
	source  source.Source   // that the call defined, if any

	// Guarded by the shipper's lock.
	layout           *spark.Record
	layoutGeneration int
}

type origin struct {
	recipe *recipe
	index  int
}

// NewShipper starts to record a session that has defined nothing yet.
// What functions print on workers goes to stdout and stderr.
func NewShipper(session Session, settings Settings, stdout, stderr io.Writer) *Shipper {
	s := &Shipper{codec: newCodec(session.Machine), session: session, stdout: stdout, stderr: stderr}
	s.numbersSentinels = true
	options := session.Context.Options
	record := settingsRecord{Settings: settings, Strict: options.Strict, Now: options.Now, Local: s.encodeZone(time.Local), UTC: options.Zone == time.UTC}
	if options.Zone != time.Local && !record.UTC {
		record.Zone = s.encodeZone(options.Zone)
	}
	s.settings = s.newRecord(pack(record))
	session.Machine.Observer = s
	return s
}

func (s *Shipper) newRecord(bytes []byte, needs ...*spark.Record) *spark.Record {
	return &spark.Record{ID: int(s.lastID.Add(1)), Bytes: bytes, Needs: needs}
}

func (s *Shipper) log(event eventRecord) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var needs []*spark.Record
	if s.lastEvent != nil {
		event.Previous, needs = s.lastEvent.ID, append(needs, s.lastEvent)
	}
	s.lastEvent = s.newRecord(pack(event), needs...)
}

// Declared implements eval.Observer.
func (s *Shipper) Declared(name, typ string) {
	s.log(eventRecord{Kind: declared, Name: name, Type: typ})
}

// Undefined notes that the session has forgotten a name.
func (s *Shipper) Undefined(name string) { s.log(eventRecord{Kind: undefined, Name: name}) }

// Checked implements eval.Observer.
func (s *Shipper) Checked(entry *check.Entry) {
	s.addEntry(entry)
	s.log(eventRecord{Kind: checked, Source: entry.Source})
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(entry.Extended) > 0 {
		s.extendedAt = entry.Entry
	}
	for _, fn := range entry.Functions {
		for instr, operand := range check.Operands(fn) {
			store, stores := instr.(*ssa.Store)
			if global, ok := operand.(*ssa.Global); ok && stores && store.Addr == operand && !check.IsUsers(global.Pkg.Pkg) {
				s.assigned = global
			}
		}
	}
}

// Settled implements eval.Observer.
func (s *Shipper) Settled(entry *check.Entry, ok bool, kept []*ssa.Global) {
	event := eventRecord{Kind: failed}
	if ok {
		event.Kind = succeeded
	}
	for _, result := range kept {
		event.Kept = append(event.Kept, slices.Index(entry.Results, result))
	}
	s.log(event)
}

// Refreshed notes that the files of some source have been fixed anew.
func (s *Shipper) Refreshed() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.generation++
}

// DefinedLines records a text source that the session defined by itself.
func (s *Shipper) DefinedLines(d *rdd.Dataset) {
	r, record := &recipe{}, recipeRecord{Call: check.Call{Text: d.Site.Text}}
	r.noteSource(d, &record)
	s.seal(r, pack(record))
	s.origins.attach(d, origin{recipe: r})
}

func (r *recipe) noteSource(d *rdd.Dataset, record *recipeRecord) {
	if record.Hadoop, _ = d.Source.(*spark.HadoopText); record.Hadoop == nil {
		r.source, record.Bytes = d.Source, d.Bytes
	}
}

type actionKey struct{}

// Recording returns a function that makes the calls of a site as call does, and records those
// that define datasets or run jobs. It refuses what could not be sent to a worker.
func (s *Shipper) Recording(site eval.Site, call eval.APIFunc) eval.APIFunc {
	definesDataset := slices.ContainsFunc(site.Results, func(t types.Type) bool {
		named, ok := t.(*types.Named)
		return ok && check.IsHandle(named) && (named.Obj().Name() == "RDD" || named.Obj().Name() == "PairRDD")
	})
	if site.Receiver != "RDD" && site.Receiver != "PairRDD" && (site.Receiver != "Context" || !definesDataset) {
		return call
	}
	return func(in eval.Invocation) ([]reflect.Value, error) {
		record := recipeRecord{Receiver: site.Receiver, Name: site.Name, Call: site.Call, Entry: s.machine.Checker.LastEntry()}
		r := &recipe{}
		var err error
		if record.Encoded, err = s.encode(r, func(h *hooks, e *graph.Encoder) { h.encodeCall(e, site, in.Args) }); err != nil {
			return nil, fmt.Errorf("%s: %w", site.Name, err)
		}
		if !definesDataset {
			s.seal(r, pack(record))
			in.Context = context.WithValue(in.Context, actionKey{}, r)
		}
		results, err := call(in)
		datasets := s.session.datasetsIn(results)
		if definesDataset && err == nil {
			if site.Receiver == "Context" {
				r.noteSource(datasets[0], &record)
			}
			s.seal(r, pack(record))
		}
		for i, d := range datasets {
			s.origins.attach(d, origin{r, i})
		}
		return results, err
	}
}

// encodeCall writes the types and the arguments of a call.
func (h *hooks) encodeCall(e *graph.Encoder, site eval.Site, args []reflect.Value) {
	for _, list := range [][]types.Type{site.Params, site.Results} {
		e.Number(len(list))
		for _, t := range list {
			h.encodeSourceType(e, t)
			h.code = append(h.code, h.catalog.implicitMethods(t)...)
		}
	}
	for _, arg := range args {
		e.Value(arg)
		if arg.Kind() != reflect.Func {
			continue
		}
		// Records may bring code of their own, which only the freezer knows of. The call reports its refusals.
		if frozen, err := h.machine.Freeze(arg); err == nil {
			h.globals = slices.AppendSeq(h.globals, maps.Keys(frozen.Globals))
		}
	}
}

// encode returns what write writes, and then the variables that it can read. It gives r its parents.
func (s *Shipper) encode(r *recipe, write func(*hooks, *graph.Encoder)) (_ []byte, err error) {
	defer catch(&err)
	h := &hooks{codec: s.codec, hasMethodsOf: map[reflect.Type]bool{}}
	h.encodeHandle = func(e *graph.Encoder, handle value.Handle) {
		if parent := s.encodeHandle(e, handle); parent != nil {
			r.parents = append(r.parents, parent)
		}
	}
	e := graph.NewEncoder(h)
	s.machine.Steadily(func() {
		write(h, e)
		r.code, r.entry = h.encodeGlobals(e), s.machine.Checker.LastEntry()
	})
	return e.Bytes, nil
}

func (s *Shipper) seal(r *recipe, bytes []byte) {
	r.record = s.newRecord(bytes)
	for _, parent := range r.parents {
		r.record.Needs = append(r.record.Needs, parent.record)
	}
}

// encodeHandle returns the recipe that the handle refers to, if any.
func (s *Shipper) encodeHandle(e *graph.Encoder, handle value.Handle) *recipe {
	switch ref := handle.Ref.(type) {
	case nil:
		e.Number(unsetHandle)
		return nil
	case *function.Accumulator:
		n := s.accumulators.attach(ref, int(s.lastID.Add(1)))
		s.byNumber.Store(n, weak.Make(ref))
		e.Number(accumulatorHandle)
		e.Number(n)
		return nil
	case *function.Broadcast:
		r := s.broadcast(ref)
		e.Number(broadcastHandle)
		e.Number(r.record.ID)
		return r
	}
	d := s.session.DatasetOf(handle.Ref)
	if d == nil {
		e.Number(contextHandle)
		return nil
	}
	from, _ := s.origins.get(d)
	e.Number(datasetHandle)
	e.Number(from.recipe.record.ID)
	e.Number(from.index)
	// An action's plan may depend on whether its dataset is kept.
	kept := 0
	if d.Policy().Level != 0 || d.WantsCheckpoint() {
		kept = 1
	}
	e.Number(kept)
	return from.recipe
}

func (s *Shipper) broadcast(b *function.Broadcast) *recipe {
	if known, ok := s.broadcasts.get(b); ok {
		return known
	}
	r := &recipe{}
	encoded, err := s.encode(r, func(h *hooks, e *graph.Encoder) { h.encodeTyped(e, b.Value) })
	if err != nil {
		panic(err)
	}
	s.seal(r, encoded)
	return s.broadcasts.attach(b, r)
}

// Ship implements spark.Shipper.
func (s *Shipper) Ship(ctx context.Context, d *rdd.Dataset) (_ *spark.Record, action bool, err error) {
	from, held := s.origins.get(d)
	if !held {
		from.index = actionIndex
		if from.recipe, _ = ctx.Value(actionKey{}).(*recipe); from.recipe == nil {
			return nil, false, errors.New("internal error: a job on the cluster comes from no recorded call")
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.assigned != nil {
		return nil, false, fmt.Errorf("an entry assigns to %v, which would not change on the cluster, so answers could differ; :reset and leave it alone (--tz sets the zone)", s.assigned)
	}
	root := rootRecord{
		Settings: s.settings.ID, LastEvent: s.lastEvent.ID, Recipe: from.recipe.record.ID, Index: from.index,
		Layouts: map[int]int{}, Generation: s.generation,
	}
	needs := []*spark.Record{s.settings, s.lastEvent, from.recipe.record}
	seen := map[*recipe]bool{}
	for pending := []*recipe{from.recipe}; len(pending) > 0; {
		r := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; seen[r] {
			continue
		}
		seen[r], pending = true, append(pending, r.parents...)
		if err := s.checkMethods(r); err != nil {
			return nil, false, err
		}
		if r.source != nil {
			if err := s.describeFiles(ctx, r); err != nil {
				return nil, false, err
			}
			root.Layouts[r.record.ID], needs = r.layout.ID, append(needs, r.layout)
		}
	}
	return s.newRecord(pack(root), needs...), !held, nil
}

// checkMethods refuses a recipe whose code puts in an interface a type that has since gained
// a method. A worker compiles the code with today's methods, and could give other records.
func (s *Shipper) checkMethods(r *recipe) error {
	if r.entry >= s.extendedAt {
		return nil
	}
	for _, fn := range r.code {
		for _, named := range s.catalog.namedBy(fn) {
			if s.machine.Checker.Locate(named.Pos()).Entry > r.entry {
				return fmt.Errorf("the method %s was declared after a step of this dataset was defined, and could change its records on a cluster; define the dataset again", named.Name())
			}
		}
	}
	return nil
}

func (s *Shipper) describeFiles(ctx context.Context, r *recipe) error {
	if r.layout != nil && r.layoutGeneration == s.generation {
		return nil
	}
	files, ok := r.source.(interface{ Layout() (source.Layout, error) })
	if !ok {
		return errors.New("this kind of source cannot be read by a cluster")
	}
	if err := r.source.Prepare(ctx); err != nil {
		return err
	}
	layout, err := files.Layout()
	if err == nil {
		r.layout, r.layoutGeneration = s.newRecord(pack(layout)), s.generation
	}
	return err
}

// ApplyEffects implements spark.Shipper.
func (s *Shipper) ApplyEffects(encoded []byte) error {
	done, err := unpack[effects](encoded)
	if err != nil {
		return err
	}
	for n, contributions := range done.Added {
		pointer, _ := s.byNumber.Load(n)
		if accumulator := pointer.(weak.Pointer[function.Accumulator]).Value(); accumulator != nil {
			for _, c := range contributions {
				accumulator.Set(c.Share, function.Addition{To: accumulator, Int: c.Int, Float: c.Float}, c.Complete)
			}
		}
	}
	_, outErr := s.stdout.Write(done.Stdout)
	_, errErr := s.stderr.Write(done.Stderr)
	return errors.Join(outErr, errErr)
}
