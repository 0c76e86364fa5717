package table

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
)

func encode[T any](t *testing.T, format Format, records ...T) string {
	t.Helper()
	typ := column.TypeFor[T]()
	e := NewEncoder(format, typ)
	out := e.Header()
	err := column.EmitSlice(typ, reflect.ValueOf(records), column.All(typ), func(b *column.Batch) (err error) {
		out, err = e.Append(out, b)
		return err
	})
	if err != nil {
		return "error: " + err.Error()
	}
	return string(out)
}

type level int

func (l level) String() string { return [...]string{"info", "=warn"}[l] }

type point struct{ X, Y int }

type shouted string

func (s shouted) MarshalJSON() ([]byte, error) {
	if s == "" {
		return nil, errors.New("silent")
	}
	return json.MarshalIndent([]string{strings.ToUpper(string(s))}, "", " ")
}

type node struct {
	N    int
	Next *node
}

func TestFormats(t *testing.T) {
	type hit struct {
		point
		Name  string `csv:"name" json:"name,omitempty"`
		Skip  int    `csv:"-" json:"-"`
		At    time.Time
		Took  time.Duration
		Level level
		Where *point
		Tags  []string
		From  netip.Addr
		err   error
	}
	full := hit{
		point{1, 2}, "a\t\"b\"", 9, time.Date(2024, 3, 4, 10, 0, 0, 5e6, time.FixedZone("", 3*3600)), 1500 * time.Millisecond,
		1, &point{3, 4}, []string{"x", "y"}, netip.MustParseAddr("::1"), errors.New("lost"),
	}
	loop := &node{N: 1}
	loop.Next = loop
	for name, c := range map[string]struct{ got, want string }{
		"csv": {encode(t, CSV, full, hit{}), "X,Y,name,At,Took,Level,Where.X,Where.Y,Tags,From,err\n" +
			"1,2,\"a\t\"\"b\"\"\",2024-03-04T10:00:00.005+03:00,1.5s,'=warn,3,4,\"[\"\"x\"\",\"\"y\"\"]\",::1,lost\n" +
			"0,0,,0001-01-01T00:00:00Z,0s,info,,,,,\n"},
		"json": {encode(t, JSON, full, hit{}), `{"X":1,"Y":2,"name":"a\t\"b\"","At":"2024-03-04T10:00:00.005+03:00","Took":1500000000,"Level":1,` +
			`"Where":{"X":3,"Y":4},"Tags":["x","y"],"From":"::1","err":"lost"}` + "\n" +
			`{"X":0,"Y":0,"At":"0001-01-01T00:00:00Z","Took":0,"Level":0,"Where":null,"Tags":null,"From":"","err":null}` + "\n"},
		"tsv escapes":      {encode(t, TSV, "a\tb\\\n\x1b[1m\u009bé"), "Value\n" + `a\tb\\\n\x1b[1m\u009bé` + "\n"},
		"text is raw":      {encode(t, Text, "a\tb\xe9", ""), "a\tb\xe9\n\n"},
		"text of structs":  {encode(t, Text, point{1, 2}), "1\t2\n"},
		"text of slices":   {encode(t, Text, []point{{1, 2}, {3, 4}}), "[{X: 1, Y: 2}, {X: 3, Y: 4}]\n"},
		"raw JSON":         {encode(t, Text, json.RawMessage("[1]")), "[1]\n"},
		"tabbed csv":       {encode(t, TabbedCSV, struct{ A, B string }{"a,b", "c\td"}), "A\tB\na,b\t\"c\td\"\n"},
		"lone empty cell":  {encode(t, CSV, "", "x"), "Value\n\"\"\nx\n"},
		"formulas":         {encode(t, CSV, "=1+1", "-", "-1.5e3", "+x", "@a,b", "'=1", "'x", "-1e"), "Value\n'=1+1\n-\n-1.5e3\n'+x\n\"'@a,b\"\n''=1\n'x\n'-1e\n"},
		"library struct":   {encode(t, CSV, netip.MustParseAddr("10.0.0.1")), "Value\n10.0.0.1\n"},
		"floats":           {encode(t, JSON, 0.1, 1e21, 1e6, math.NaN(), math.Inf(-1)), "0.1\n1e+21\n1000000\n\"NaN\"\n\"-Infinity\"\n"},
		"invalid UTF-8":    {encode(t, JSON, "Ren\xe9\x7f\ufffd"), `"Ren\\xe9\u007f` + "\ufffd\"\n"},
		"in raw JSON":      {encode(t, JSON, json.RawMessage("[\"\xe9\"]")), `["\\xe9"]` + "\n"},
		"in a CSV cell":    {encode(t, CSV, []string{"\xe9"}), "Value\n\"[\"\"\xe9\"\"]\"\n"},
		"maps are ordered": {encode(t, JSON, map[int]any{10: nil, 9: json.Number("7300000000000000001")}), `{"9":7300000000000000001,"10":null}` + "\n"},
		"MarshalJSON":      {encode[shouted](t, JSON, "hi"), "[\"HI\"]\n"},
		"its error":        {encode[shouted](t, JSON, ""), "error: table.shouted.MarshalJSON: silent"},
		"recursive type":   {encode(t, CSV, node{1, &node{N: 2}}), "N,Next\n1,\"{\"\"N\"\":2,\"\"Next\"\":null}\"\n"},
		"cycle":            {encode(t, JSON, loop), "error: cannot write a *table.node that holds itself, or is nested over 1000 deep"},
		"cycle as text":    {string(new(Printer).AppendText(nil, column.TypeFor[*node](), unsafe.Pointer(&loop))), "{N: 1, Next: ...}"},
	} {
		if c.got != c.want {
			t.Errorf("%s:\n got %q\nwant %q", name, c.got, c.want)
		}
	}
}

func TestAnyTextReadsBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"abcdefghi", "a", ",", "\"", "\n", " ", "'", "=", "-", "1", "\\", "\t", "\x00", "\x7f", "é", "\u2028", "#", "!", "~"}
	type pair struct{ A, B string }
	for range 5000 {
		var cells [2]string
		for range random.IntN(12) {
			cells[random.IntN(2)] += pieces[random.IntN(len(pieces))]
		}
		want := pair{cells[0], cells[1]}
		rows, err := csv.NewReader(strings.NewReader(encode(t, CSV, want))).ReadAll()
		if err != nil || (pair{Unguard(rows[1][0]), Unguard(rows[1][1])}) != want || isFormula(rows[1][0]) {
			t.Fatalf("CSV of %q reads back as %q, %v", want, rows, err)
		}
		var got pair
		if err := json.Unmarshal([]byte(encode(t, JSON, want)), &got); err != nil || got != want {
			t.Fatalf("JSON of %q reads back as %q, %v", want, got, err)
		}
	}
}

func TestNumbersAreSpeltAsStrconvDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200_000 {
		n := random.Int64()>>random.IntN(64) - 3
		if got := string(appendInt(nil, n)); got != strconv.FormatInt(n, 10) {
			t.Fatalf("%d is spelt %s", n, got)
		}
		f := float64(n) / math.Pow10(random.IntN(7))
		if got := string(appendFloat(nil, f, 64)); got != strconv.FormatFloat(f, 'f', -1, 64) {
			t.Fatalf("%v is spelt %s", f, got)
		}
	}
}

type sample struct {
	IP     string
	At     time.Time
	Path   string
	Status int
	Took   time.Duration
	Score  *float64
}

func sampleBatch() (*column.Type, *column.Batch) {
	typ, score := column.TypeFor[sample](), 12.25
	records := make([]sample, column.BatchRows)
	for i := range records {
		records[i] = sample{"192.0.2.17", time.Unix(int64(1.7e9+i), 0).UTC(), "/api/v1/users/17/orders", 200 + i, time.Duration(i), &score}
	}
	b := column.NewBatch(typ, column.All(typ))
	b.Load(typ, unsafe.Pointer(&records[0]), len(records))
	return typ, b
}

func TestRowsDoNotAllocate(t *testing.T) {
	typ, b := sampleBatch()
	for format := range TSV + 1 {
		e := NewEncoder(format, typ)
		var out []byte
		if allocs := testing.AllocsPerRun(3, func() { out, _ = e.Append(out[:0], b) }); allocs > 2 {
			t.Errorf("format %d allocates %v times for a batch", format, allocs)
		}
	}
}

func BenchmarkEncoder(b *testing.B) {
	typ, batch := sampleBatch()
	for name, format := range map[string]Format{"csv": CSV, "json": JSON} {
		b.Run(name, func(b *testing.B) {
			e := NewEncoder(format, typ)
			var out []byte
			for b.Loop() {
				out, _ = e.Append(out[:0], batch)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*batch.Rows), "ns/row")
		})
	}
}
