package csvfile

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/field"
	"github.com/gospark/gospark/rdd/format/table"
	"github.com/gospark/gospark/rdd/source"
)

// outcome is all that a read shows its user.
type outcome struct {
	records reflect.Value
	lines   []int
	rejects []string
	err     string
}

func (o outcome) String() string {
	return strings.TrimSpace(fmt.Sprintf("%v %s %s", o.records, strings.Join(o.rejects, "; "), o.err))
}

func save(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "t.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func readFile(typ *column.Type, path string, split int64, need column.Mask) outcome {
	ctx := context.Background()
	out := outcome{records: reflect.New(reflect.SliceOf(typ.Go)).Elem()}
	opener := source.NewOpener(source.Config{SplitSize: split})
	defer opener.Close()
	s, err := Open(opener, typ, field.Options{Zone: time.UTC}, path)
	if err == nil {
		err = s.Prepare(ctx)
	}
	report := &column.Report{OnReject: func(r column.Reject) {
		_, line := r.Place.Position()
		out.rejects = append(out.rejects, fmt.Sprintf("%d: %s", line, r.Reason))
	}}
	for p := 0; err == nil && p < s.Partitions(); p++ {
		err = s.Read(ctx, p, need, report, func(b *column.Batch) error {
			b.CopyOut(typ, out.records, new(column.Copier))
			for row := range b.Rows {
				_, line := b.Place(row).Position()
				out.lines = append(out.lines, line)
			}
			return nil
		})
	}
	if err != nil {
		out.err = strings.ReplaceAll(err.Error(), path, "t.csv")
	}
	return out
}

// read reads text whole, and checks that neither the split size nor the fields needed change the outcome.
func read(t testing.TB, typ *column.Type, text string, splits ...int64) outcome {
	t.Helper()
	path := save(t, text)
	whole := readFile(typ, path, 0, column.All(typ))
	for _, split := range splits {
		if got := readFile(typ, path, split, column.All(typ)); got.String() != whole.String() || !slices.Equal(got.lines, whole.lines) {
			t.Fatalf("%.300q split at %d gives\n%.300q on lines %.100s, not\n%.300q on lines %.100s", text, split, got, fmt.Sprint(got.lines), whole, fmt.Sprint(whole.lines))
		}
	}
	if got := readFile(typ, path, 0, column.None(typ)); !slices.Equal(got.rejects, whole.rejects) || !slices.Equal(got.lines, whole.lines) {
		t.Fatalf("%q rejects %q when no field is needed, and %q when all are", text, got.rejects, whole.rejects)
	}
	return whole
}

type note struct {
	ID   int
	Note string
}

type sale struct {
	Item  string
	Price float64
	Day   time.Time
}

type text struct{ H, A, S string }

type unheadedPair struct {
	A string `header:"none"`
	B string
}

func TestRows(t *testing.T) {
	texts, unheaded := column.TypeFor[text](), column.TypeFor[unheadedPair]()
	notes, sales := column.TypeFor[note](), column.TypeFor[sale]()
	const clean = "[{tea 1234.5 2024-03-04 00:00:00 +0000 UTC} {jam 2 2024-03-14 00:00:00 +0000 UTC}]"
	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	fmt.Fprint(z, "id,note\n1,\"x\ny\"")
	if err := z.Close(); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		name       string
		t          *column.Type
		text, want string
	}{
		{"quoted line end", notes, "id,note\n1,\"x\n2,y\"\n3,z\n", "[{1 x\n2,y} {3 z}]"},
		{"doubled quotes", notes, "note,id\n\"a \"\"b\"\"\",1", `[{1 a "b"}]`},
		{"a quote as data", notes, "note\tid\n27\" panel\t2\n\"big\" one\t3\n", `[{2 27" panel} {3 "big" one}]`},
		{"leading zeros", notes, "id,note\n010,010\n", "[{10 010}]"},
		{"guarded formula", notes, "id,note\n1,'=2+2\n2,\"'@a,b\"\n3,'tis\n", "[{1 =2+2} {2 @a,b} {3 'tis}]"},
		{"spaces are data", notes, "id,note\n1, a \n", "[{1  a }]"},
		{"unless the header has them", notes, "id, note\n1, a \n2, \"b, c\"\n", "[{1 a} {2 b, c}]"},
		{"byte-order mark", notes, "\ufeff\"id\",note\r\n1,a\r\n", "[{1 a}]"},
		{"UTF-16", notes, "\xff\xfei\x00d\x00\n\x007\x00", "[{7 }]"},
		{"gzip", notes, zipped.String(), "[{1 x\ny}]"},
		{"NUL hole", notes, "id,note\n\x00\x00\x001,a\n", "[{1 a}]"},
		{"totals", notes, "note,id\r\na,1\r\nb,2\r\n\r\n\"Total:\",3\r\n,\r\n", "[{1 a} {2 b}] 5: it totals the rows above it"},
		{"totals in a column of numbers", notes, "id;note\n1;1,5\n2;2\nSumme;3,5", "[{1 1,5} {2 2}] 4: it totals the rows above it"},
		{"Total as a name", notes, "note,id\nBP,1\nShell,2\nTotal,4\n", "[{1 BP} {2 Shell} {4 Total}]"},
		{"Total before the end", notes, "note,id\na,1\nb,2\nTotal,3\nc,4\n", "[{1 a} {2 b} {3 Total} {4 c}]"},
		{"empty file", notes, "", "[]"},
		{"only a header", notes, "id,note", "[]"},
		{"trailing separators", notes, "id,note,\n1,a\n2,b,\n3,c,,\n", "[{1 a} {2 b} {3 c}]"},
		{"no header", notes, "1,a\n2,b\n", "[{1 a} {2 b}]"},
		{"a title that names a field", column.TypeFor[struct{ Note string }](), "Note,\nid,note\n1,a\n", "[{a}]"},
		{"a cell that names a field", column.TypeFor[struct{ Note string }](), "note\nnote\n\"\"\n", "[{note} {}]"},

		{"maps", column.TypeFor[map[string]string](), "Title\na;b;a\n1;\"x\"\"\";\n2;y;z\n3;;\n4\n", `[map[a:1 a_2: b:x"] map[a:2 a_2:z b:y] map[a:3 a_2: b:]] 6: the table has 3`},
		{"commas", sales, "item,price,day\ntea,1234.5,2024-03-04\njam,2,2024-03-14\n", clean},
		{"decimal commas", sales, "Item;Price;Day\r\ntea;1.234,5;04.03.2024\r\njam;2;14.03.2024\r\n", clean},
		{"thousands", sales, "item,price,day\ntea,\"1,234.5\",3/4/2024\njam,2,3/14/2024\n", clean},
		{"title and empty rows", sales, "Sales, by day,\r,,\ritem,price,day\r\rtea,1234.5,2024-03-04\r,,\r \rjam,2,2024-03-14\r,,\r", clean},
		{"Excel's hint", sales, "sep=|\nitem|price|day\ntea|1234.5|2024-03-04\njam|2|2024-03-14\n", clean},

		{"ambiguous date", sales, "item,price,day\ntea,1,03/04/2024\n", `[] 2: Day is "03/04/2024": the day and the month could be either way round`},
		{"ambiguous number", sales, "item;price\ntea;1,234\n", `[] 2: Price is "1,234": its comma could mark decimals or thousands`},
		{"declared decimal mark", column.TypeFor[struct {
			Price float64 `decimal:","`
		}](), "item;price\ntea;1,234\n", "[{1.234}]"},
		{"ragged rows", notes, "id,note\n1\n\"2\n\",b,c\n3,c\n", "[{3 c}] 2: the table has 2 columns, and this row has 1; 3: the table has 2 columns, and this row has 3"},
		{"repeated header", column.TypeFor[struct{ A, B string }](), "a,b\nx,y\na,b\n", "[{x y}] 3: it repeats the header"},
		{"cut inside quotes", notes, "id,note\n1,a\n2,\"b", "[{1 a}] 3: a quote opens a cell that never closes"},
		{"quote never closed", notes, "id,note\n1,\"a\n2,b\n3,c\n", "[]  t.csv:2: a quote opens a cell that never closes, which would hide the 2 lines"},
		{"quote closed by another row", notes, "id,note\n1,\"a\n2,\"b\"\n3,c\n", "[{3 c}] 2: a quote in cell 2 is not closed where a cell ends"},
		{"columns for a pointer", column.TypeFor[struct {
			ID    int
			Right *note
		}](), "id,Right.ID\n1,2\n", `[]  t.csv: the column "Right.ID" cannot fill the pointer Right`},
		{"rows above the header", notes, "\ufeffSorted\n1,a\n\n2,b\nid,note\n3,c\n", "[{3 c}] 2: it stands above the header; 4: it stands above the header"},
		{"a value that names a field", notes, "1,a\n2,note\n3,c\n", "[{1 a} {2 note} {3 c}]"},
		{"in the first row", notes, "1,note\n2,b\n", "[{1 note} {2 b}]"},
		{"no header, by its hashes", texts, "3fa9c1e\tAnn\tFix it\n77b0d2a\tBob\tAdd it\n", "[{3fa9c1e Ann Fix it} {77b0d2a Bob Add it}]"},
		{"no header, by a value that recurs", texts, "x,Ann,p\ny,Ann,q\nz,Ann,r\n", "[{x Ann p} {y Ann q} {z Ann r}]"},
		{"perhaps no header", texts, "x,Ann,p\ny,Bob,q\n", `[]  t.csv: no heading names a field of csvfile.text; the first row of the table is "x", "Ann", "p"; if that is a record, tag`},
		{"declared to have no header", unheaded, "a;b;p\ny;Bob;q\n", "[{a b} {y Bob}]"},
		{"and too narrow", unheaded, "a\nb\n", `[]  t.csv: csvfile.unheadedPair has 2 fields, but the first row of the table is only "a"`},
		{"another table", notes, "x,y\n1,2\n", `[]  t.csv: no heading names a field of csvfile.note; the first row of the table is "x", "y"`},
	} {
		got := read(t, c.t, c.text, 1, 2, 3, 7, 16).String()
		if !strings.HasPrefix(got, c.want) || strings.HasSuffix(c.want, "]") && got != c.want {
			t.Errorf("%s:\n got %q\nwant %q", c.name, got, c.want)
		}
	}
}

func TestAColumnWithNoHeadingIsMentioned(t *testing.T) {
	complete := column.TypeFor[struct {
		_  struct{} `keys:"all"`
		ID int
	}]()
	for text, want := range map[string]int{",id\nx,1\n": 1, ",id\n,1\n": 0} {
		l, err := fitFor(complete, text)
		if err != nil || len(l.remarks) != want {
			t.Errorf("%q: %+v, %v", text, l, err)
		}
	}
}

func fitFor(t *column.Type, text string) (*layout, error) {
	b, err := field.Bind(t, "csv")
	if err != nil {
		return nil, err
	}
	return fit(new(index), text, b)
}

func TestQuotesFarFromASplit(t *testing.T) {
	lookalikes := strings.Repeat("2,y\n", 3*stretchSize/4)
	got := read(t, column.TypeFor[note](), "id,note\n"+strings.Repeat("0,"+strings.Repeat("w", 999)+"\n", 300)+"1,\""+lookalikes+"\"\n3,z\n", stretchSize, 50_001)
	if records := got.records.Interface().([]note); len(records) != 302 || records[300].Note != lookalikes || len(got.rejects) > 0 {
		t.Errorf("got %d records and %d rejects", len(records), len(got.rejects))
	}
}

func TestDateOrderShownLate(t *testing.T) {
	got := read(t, column.TypeFor[sale](), "item,day\n"+strings.Repeat(strings.Repeat("x", 200)+",03/04/2024\n", 1000)+"tea,13/04/2024\n")
	if records := got.records.Interface().([]sale); len(records) != 1001 || records[0].Day.Month() != time.April {
		t.Errorf("got %d records, and %d rejects", len(records), len(got.rejects))
	}
}

func TestSpectrum(t *testing.T) {
	const folder = "../../../../../shared/data/csv-spectrum"
	paths, _ := filepath.Glob(folder + "/json/*.json")
	if len(paths) == 0 {
		t.Skip("csv-spectrum is not in ../shared")
	}
	for _, path := range paths {
		var want []map[string]string
		data, err := os.ReadFile(path)
		if err != nil || json.Unmarshal(data, &want) != nil {
			t.Fatalf("%s: %v", path, err)
		}
		var fields []column.Field
		for key := range want[0] {
			fields = append(fields, column.Field{Name: "F" + key, Type: column.TypeFor[string](), Tag: reflect.StructTag(fmt.Sprintf("json:%q", key))})
		}
		text, err := os.ReadFile(folder + "/csvs/" + strings.TrimSuffix(filepath.Base(path), "json") + "csv")
		if err != nil {
			t.Fatal(err)
		}
		var got []map[string]string
		data, _ = json.Marshal(read(t, column.StructOf("Row", fields...), string(text), 1, 5).records.Interface())
		if err := json.Unmarshal(data, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestSniff(t *testing.T) {
	for text, want := range map[string]string{
		"Report;;\n\nname;price;day\ntea;1,5;13.03.2024\njam;2,25;14.03.2024": "; [name price day] 2 {44 day-first}",
		"a\tb\n1\t\"x\ny\"":                        "\t [a b] 1 {0 }",
		"INFO\tcart\t12\nWARN\tauth\t7":            "\t [] 2 {0 }",
		"2024-03-04 10:00:00,123 INFO up":          "no",
		"{\"a\":\"x\",\"b\":2}\n{\"a\":3,\"b\":4}": "no",
		"one line\nanother, longer\nthird":         "no",
	} {
		got := "no"
		if s, ok := Sniff(strings.Split(text, "\n"), false); ok {
			got = fmt.Sprintf("%c %v %d %v", s.Separator, s.Headings, len(s.Rows), s.Spelling())
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

// checkBody checks that any text under a header reads the same at every split size, and, if it is RFC 4180, as encoding/csv reads it.
func checkBody(t *testing.T, body string, split int64) {
	type triple struct{ A, B, C string }
	text := "A,B,C\n" + body
	got := read(t, column.TypeFor[triple](), text, split)
	r := csv.NewReader(strings.NewReader(text))
	rows, err := r.ReadAll()
	if err != nil || strings.Contains(strings.ReplaceAll(body, "\r\n", ""), "\r") || strings.ContainsAny(body, "\x00\ufeff") || len(got.rejects) > 0 && strings.Contains(body, "A,B,C") {
		return
	}
	// Rows of blanks are skipped unless they are quoted, which encoding/csv does not tell.
	blank := func(r triple) bool { return strings.Trim(r.A+r.B+r.C, " \t") == "" }
	var want, records []triple
	for _, row := range rows[1:] {
		want = append(want, triple{table.Unguard(row[0]), table.Unguard(row[1]), table.Unguard(row[2])})
	}
	lf := strings.NewReplacer("\r\n", "\n").Replace
	for _, r := range got.records.Interface().([]triple) {
		records = append(records, triple{lf(r.A), lf(r.B), lf(r.C)})
	}
	if !slices.Equal(slices.DeleteFunc(records, blank), slices.DeleteFunc(want, blank)) || len(got.rejects) > 0 || got.err != "" {
		t.Fatalf("%q gives %q, and encoding/csv %q", body, got, want)
	}
}

func TestRandomText(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{",", ",", "\"", "\"", "\n", "\r\n", "\r", " ", "x", "\x00", "'=", "a long cell of text", "a,\"b\"\"\n\",c\n", "1,2,3\r\n"}
	for i := range 400 {
		var body strings.Builder
		for range random.IntN(40) {
			body.WriteString(pieces[max(random.IntN(len(pieces)), i%3/2*(len(pieces)-2))])
		}
		checkBody(t, body.String(), 1+random.Int64N(40))
	}
}

func FuzzAgainstEncodingCSV(f *testing.F) {
	f.Add("1,\"x\n2,y\",z\r\n\"\"\"\",,'=1\n"+strings.Repeat("a,\"b,b\",c\n", 8), uint8(9))
	f.Add("27\" panel, \"x\" y,\"\n\n", uint8(2))
	f.Fuzz(func(t *testing.T, body string, split uint8) { checkBody(t, body, 1+int64(split)+int64(len(body)/16)) })
}

func TestIndexEqualsItsPortableTwin(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pieces := []string{",", "\n", ",\"a,\"\"\",", "\r\n", "text\xff", "\"", ",\"\n\","}
	for i := range 300 {
		var text strings.Builder
		for range random.IntN(2000) {
			if text.WriteString(pieces[random.IntN(1+i%5)]); random.IntN(100) == 0 {
				text.WriteString(pieces[5+i%2])
			}
		}
		var quick, portable index
		quick.build(text.String(), ',')
		portable.buildWith(func(*index) {}, text.String(), ',')
		if !reflect.DeepEqual(quick, portable) {
			t.Fatalf("they differ on %q", text.String())
		}
	}
}

func BenchmarkRead(b *testing.B) {
	type order struct {
		Country, Status string
		Quantity        int
		Price           float64
	}
	for name, format := range map[string]string{
		"plain":  "%d,2024-03-04 10:00:00,u%d,DE,%d,%.2f,delivered,standard delivery%s\n",
		"some":   "%d,2024-03-04 10:00:00,u%d,DE,%d,%.2f,delivered,\"leave at door, ring%s\"\r\n",
		"quoted": "\"%d\",\"2024-03-04 10:00:00\",\"u%d\",\"DE\",\"%d\",\"%.2f\",\"delivered\",\"standard delivery%s\"\n",
	} {
		b.Run(name, func(b *testing.B) {
			const rows = 200_000
			random := rand.New(rand.NewPCG(7, 8))
			text := []byte("id,time,customer,country,quantity,price,status,note\n")
			for i := range rows {
				text = fmt.Appendf(text, format, i, random.IntN(1e7), random.IntN(13), 150*random.Float64(), strings.Repeat(".", random.IntN(30)))
			}
			path, typ := save(b, string(text)), column.TypeFor[order]()
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				s, err := Open(source.NewOpener(source.Config{}), typ, field.Options{}, path)
				if err == nil {
					err = s.Prepare(b.Context())
				}
				for p := 0; err == nil && p < s.Partitions(); p++ {
					err = s.Read(b.Context(), p, column.All(typ), new(column.Report), func(*column.Batch) error { return nil })
				}
				if err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
		})
	}
}

func TestTotalsOfALongFile(t *testing.T) {
	const rows = 2 * readSize / 8
	body := "note,id\n" + strings.Repeat("abcde,1\n", rows-2)
	for tail, rejects := range map[string]int{"Total,32766\n": 1, "Total,7\n": 0, "Total,30000\n": 0, "Total,99999\n": 0, "Total,7\nlast,1\n": 0} {
		got := read(t, column.TypeFor[note](), body+tail, readSize, int64(len(body)), int64(len(body)+3))
		if len(got.rejects) != rejects || got.records.Len()+rejects != rows-2+strings.Count(tail, "\n") {
			t.Errorf("%q: %d records, rejects %q, error %q", tail, got.records.Len(), got.rejects, got.err)
		}
	}
}
