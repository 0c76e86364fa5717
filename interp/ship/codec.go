package ship

import (
	"errors"
	"reflect"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/eval"
	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/rdd/column/graph"
)

// codec is what one process needs to encode and decode values. It keeps the identity of those
// that Go compares by address: the library's variables, time zones and sentinel errors.
type codec struct {
	machine  *eval.Machine
	universe *value.Universe
	catalog  *catalog
	// numbersSentinels is true for the shell. An error made on a worker travels as its text.
	numbersSentinels bool

	mu              sync.Mutex
	libraryValues   map[unsafe.Pointer]int // to the catalog's number of the variable that holds it
	zones           map[string]*time.Location
	sentinels       map[int]error
	sentinelNumbers map[error]int
}

// The numbers of library values that no entry need have named.
const (
	utcNumber = -1 - iota
	localNumber
)

func newCodec(machine *eval.Machine) *codec {
	return &codec{
		machine: machine, universe: machine.Universe, catalog: newCatalog(machine.Checker),
		libraryValues: map[unsafe.Pointer]int{}, zones: map[string]*time.Location{},
		sentinels: map[int]error{}, sentinelNumbers: map[error]int{},
	}
}

// addEntry numbers what an entry brings.
func (c *codec) addEntry(entry *check.Entry) {
	for _, global := range c.catalog.addEntry(entry) {
		if held := c.pointerIn(global); held.IsValid() {
			n, _ := c.catalog.numberOfMember(global)
			c.mu.Lock()
			c.libraryValues[held.UnsafePointer()] = n
			c.mu.Unlock()
		}
	}
}

// pointerIn returns the pointer that a variable of the library's holds, if it holds one.
func (c *codec) pointerIn(global *ssa.Global) reflect.Value {
	if check.IsUsers(global.Pkg.Pkg) {
		return reflect.Value{}
	}
	held := reflect.Indirect(c.machine.LibraryVariable(global))
	if held.Kind() == reflect.Interface {
		held = held.Elem()
	}
	if held.Kind() != reflect.Pointer || held.IsNil() {
		return reflect.Value{}
	}
	return held
}

func (c *codec) numberOfLibraryValue(v reflect.Value) (int, bool) {
	switch v.Interface() {
	case any(time.UTC):
		return utcNumber, true
	case any(time.Local):
		return localNumber, true
	}
	c.mu.Lock()
	n, ok := c.libraryValues[v.UnsafePointer()]
	c.mu.Unlock()
	return n, ok && c.libraryValue(n).Type() == v.Type()
}

func (c *codec) libraryValue(n int) reflect.Value {
	switch n {
	case utcNumber:
		return reflect.ValueOf(time.UTC)
	case localNumber:
		return reflect.ValueOf(time.Local)
	}
	return c.pointerIn(c.catalog.member(n).(*ssa.Global))
}

// encodeZone writes a zone's own rules, since an executor may have other zone files, or none.
func (c *codec) encodeZone(zone *time.Location) string {
	_ = zone.String() // loads the local zone
	e := graph.NewEncoder(&hooks{codec: c})
	e.Value(reflect.ValueOf(zone).Elem())
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.zones[string(e.Bytes)] == nil && zone != time.Local {
		c.zones[string(e.Bytes)] = zone
	}
	return string(e.Bytes)
}

func (c *codec) decodeZone(encoded string) *time.Location {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.zones[encoded] == nil {
		d := graph.NewDecoder([]byte(encoded), &hooks{codec: c})
		c.zones[encoded] = d.Value(reflect.TypeFor[time.Location]()).Addr().Interface().(*time.Location)
	}
	return c.zones[encoded]
}

func sentinelType() reflect.Type { return reflect.TypeOf(errors.ErrUnsupported) }

func (c *codec) numberOfSentinel(err error) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sentinelNumbers[err] == 0 && c.numbersSentinels {
		n := len(c.sentinels) + 1
		c.sentinels[n], c.sentinelNumbers[err] = err, n
	}
	return c.sentinelNumbers[err]
}

func (c *codec) sentinel(n int, text string) error {
	if n == 0 {
		return errors.New(text)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sentinels[n] == nil {
		err := errors.New(text)
		c.sentinels[n], c.sentinelNumbers[err] = err, n
	}
	return c.sentinels[n]
}

// EncodeValues implements spark.Values.
func (c *codec) EncodeValues(values []reflect.Value) (_ []byte, err error) {
	defer catch(&err)
	h := &hooks{codec: c}
	e := graph.NewEncoder(h)
	for _, v := range values {
		h.encodeTyped(e, v)
	}
	return e.Bytes, nil
}

// DecodeValues implements spark.Values.
func (c *codec) DecodeValues(encoded []byte) (values []reflect.Value) {
	h := &hooks{codec: c}
	for d := graph.NewDecoder(encoded, h); len(d.Bytes) > 0; {
		values = append(values, h.decodeTyped(d))
	}
	return values
}
