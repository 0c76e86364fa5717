package parquetfile

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/field"
	"github.com/gospark/gospark/rdd/format/table"
	"github.com/gospark/gospark/rdd/source"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eachBatch[T any](records []T, emit column.Emit) error {
	typ := column.TypeFor[T]()
	return column.EmitSlice(typ, reflect.ValueOf(records), column.All(typ), emit)
}

func encode[T any](records []T) ([]byte, error) {
	return encodeWith(new(NanoColumns), records)
}

func encodeWith[T any](nanos *NanoColumns, records []T) ([]byte, error) {
	var out bytes.Buffer
	w, err := NewWriter(&out, column.TypeFor[T](), nanos)
	if err != nil {
		return nil, err
	}
	if err = eachBatch(records, w.Write); errors.Is(err, ErrNeedsNanos) {
		return encodeWith(nanos, records)
	}
	err = errors.Join(err, w.Close())
	return out.Bytes(), err
}

func save(t testing.TB, name string, data []byte) string {
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, data, 0o600))
	return path
}

func write[T any](t testing.TB, records ...T) string {
	t.Helper()
	data, err := encode(records)
	must(t, err)
	return save(t, "t.parquet", data)
}

func scan(t testing.TB, typ *column.Type, path string, split int64, need column.Mask, emit column.Emit) (*column.Report, error) {
	opener := source.NewOpener(source.Config{SplitSize: split})
	defer opener.Close()
	report := &column.Report{Progress: new(atomic.Int64)}
	s, err := Open(opener, typ, field.Options{Zone: time.UTC}, path)
	if err == nil {
		err = s.Prepare(t.Context())
	}
	for p := 0; err == nil && p < s.Partitions(); p++ {
		err = s.Read(t.Context(), p, need, report, emit)
	}
	return report, err
}

func read[T any](t testing.TB, path string, split int64) (records []T, _ *column.Report, _ error) {
	typ := column.TypeFor[T]()
	report, err := scan(t, typ, path, split, column.All(typ), func(b *column.Batch) error {
		b.CopyOut(typ, reflect.ValueOf(&records).Elem(), new(column.Copier))
		return nil
	})
	return records, report, err
}

type spot struct {
	X    int
	Tags []string
}

type everything struct {
	Name   string
	Ok     bool
	Small  int8
	Wide   uint32
	Huge   uint64
	Ratio  float32
	Score  *float64
	At     time.Time
	Took   time.Duration
	Raw    []byte
	From   netip.Addr
	Home   spot
	Away   *spot
	Grid   [][]int
	Spots  []spot
	Counts map[string]*int
	Note   *string
	Any    any
	Extras map[string]any
}

func randomRecords(n int) []everything {
	random := rand.New(rand.NewPCG(1, 2))
	records := make([]everything, n)
	for i := range records[1:] {
		r := &records[i+1]
		*r = everything{
			Name: fmt.Sprint("n\"", random.IntN(1+i)), Ok: random.IntN(2) == 0, Small: int8(random.Int()), Wide: random.Uint32(), Huge: random.Uint64(),
			Ratio: random.Float32(), At: time.Unix(0, random.Int64()).UTC(), Took: time.Duration(i), Raw: []byte{0xff, byte(i)},
			From: netip.AddrFrom4([4]byte{10, 0, 0, byte(i)}), Home: spot{i, []string{"", "-"}},
		}
		r.Any = []any{"a\n", 1.5, true, []any{"x"}, nil}[i%5]
		r.Extras = map[string]any{"k": r.Any}
		if random.IntN(3) > 0 {
			r.Score, r.Note, r.Away, r.Counts = new(random.NormFloat64()), new(""), &spot{-i, []string{}}, map[string]*int{"a": new(i), "b": nil}
		}
		for range random.IntN(3) {
			r.Grid, r.Spots = append(r.Grid, random.Perm(random.IntN(3))), append(r.Spots, spot{X: i}, r.Home)
		}
	}
	return records
}

func TestRoundTrip(t *testing.T) {
	want := randomRecords(3000)
	var joined bytes.Buffer
	nanos := new(NanoColumns)
	_, err := encodeWith(nanos, want)
	must(t, err)
	w, err := NewWriter(&joined, column.TypeFor[everything](), nanos)
	must(t, err)
	for _, part := range [][]everything{want[:1], nil, want[1:700], want[700:]} {
		data, err := encodeWith(nanos, part)
		must(t, err)
		must(t, w.Append(bytes.NewReader(data), int64(len(data))))
	}
	must(t, w.Close())
	path := save(t, "t.parquet", joined.Bytes())
	for _, split := range []int64{0, 1000} {
		got, report, err := read[everything](t, path, split)
		if err != nil || report.Rejected > 0 || len(got) != len(want) {
			t.Fatalf("got %d records, rejects %.3v, error %v", len(got), report.Rejects, err)
		}
		for i := range want {
			if !reflect.DeepEqual(got[i], want[i]) {
				t.Fatalf("record %d is %+v, not %+v", i, got[i], want[i])
			}
		}
	}
}

func TestNestedValuesReadBack(t *testing.T) {
	type item struct {
		Code   string `json:"sku"`
		N      int    `parquet:"count"`
		Hidden string `json:"-"`
		Inner  struct{ Raw []byte }
	}
	type tree struct {
		N    int `parquet:"number"`
		Raw  []byte
		Kids []tree
	}
	type order struct {
		Items []item
		First *item
		Blobs map[string][][]byte
		Tree  tree
	}
	raw := []byte("abcd\xff")
	one := item{"a", 2, "h", struct{ Raw []byte }{raw}}
	want := order{[]item{one}, &one, map[string][][]byte{"k": {raw, raw[:4]}}, tree{1, raw, []tree{{2, raw, nil}}}}
	if got, report, err := read[order](t, write(t, want), 0); err != nil || !reflect.DeepEqual(got, []order{want}) {
		t.Errorf("got %+v, rejects %v, error %v", got, report.Rejects, err)
	}
	got, _, err := read[struct{ Blobs []string }](t, write(t, struct{ Blobs [][]byte }{[][]byte{raw}}), 0)
	if err != nil || got[0].Blobs[0] != string(raw) {
		t.Errorf("binary as text: %q, %v", got, err)
	}
}

func TestInvalidUTF8IsEscaped(t *testing.T) {
	got, _, err := read[string](t, write(t, "Ren\xe9", "Ren\xe8\xe8", "é\ufffd"), 0)
	if want := []string{`Ren\xe9`, `Ren\xe8\xe8`, "é\ufffd"}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestOnlyColumnsThatNeedThemHaveNanoseconds(t *testing.T) {
	type stay struct{ From, To time.Time }
	want := []stay{{}, {time.Unix(5, 1).UTC(), time.Date(9999, 12, 31, 0, 0, 0, 1000, time.UTC)}, {To: time.Date(1492, 1, 1, 0, 0, 0, 0, time.UTC)}}
	path := write(t, want...)
	if got, _, err := read[stay](t, path, 0); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	if got := duckdb(t, "SELECT logical_type LIKE '%%MICROS=Micro%%' FROM parquet_schema('%s') WHERE type = 'INT64'", path); got != "false\ntrue\n" {
		t.Errorf("in microseconds: %q", got)
	}
}

func TestHalfFloats(t *testing.T) {
	stored := leaf{meaning: half}
	for bits, want := range map[string]string{"\x00\x3e": "1.5", "\xff\xfb": "-65504", "\x01\x00": "5.960464477539063e-08", "\x00\xfc": "-Inf", "\x01\x7e": "NaN"} {
		if got, _ := stored.appendValue(nil, parquet.FixedLenByteArrayValue([]byte(bits))); string(got) != want {
			t.Errorf("%x is %s, not %s", bits, got, want)
		}
	}
}

func TestVariantsAreRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.parquet")
	duckdb(t, "COPY (SELECT 1 AS n, 'x'::VARIANT AS v) TO '%s'", path)
	if _, _, err := read[struct{ V any }](t, path, 0); err == nil || !strings.Contains(err.Error(), `"v" holds Parquet's variants`) {
		t.Errorf("the variant: %v", err)
	}
	if got, _, err := read[struct{ N int }](t, path, 0); err != nil || got[0].N != 1 {
		t.Errorf("the other column: %v, %v", got, err)
	}
}

func TestManyDistinctValues(t *testing.T) {
	want := make([]string, groupRows+5000)
	for i := range want {
		want[i] = fmt.Sprintf("value %012d", i)
	}
	if got, _, err := read[string](t, write(t, want...), 100_000); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %d strings, %v", len(got), err)
	}
}

func TestConversions(t *testing.T) {
	type stored struct {
		UserID int `parquet:"user_id"`
		Size   *float64
		When   string
	}
	path := write(t, stored{1, new(2.0), "2024-03-04"}, stored{2, new(2.5), "2024-03-05"}, stored{3, nil, "2024-03-06"})
	got, report, err := read[struct {
		UserID  float64
		Size    int
		When    time.Time
		Missing string
	}](t, path, 0)
	must(t, err)
	if want := "[{1 2 2024-03-04 00:00:00 +0000 UTC } {3 0 2024-03-06 00:00:00 +0000 UTC }]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
	if len(report.Rejects) != 1 || !strings.HasPrefix(report.Rejects[0].Reason, `Size is "2.5": not a whole number`) || report.Rejects[0].Place.String() != path {
		t.Errorf("rejects are %v", report.Rejects)
	}
	if report.Fields["Size"].Absent != 1 || report.Fields["Missing"].Present != 0 {
		t.Errorf("fields are %v", report.Fields)
	}
}

func TestPartitionFolders(t *testing.T) {
	data, err := encode([]struct{ N int }{{7}})
	must(t, err)
	root := t.TempDir()
	for _, folder := range []string{"year=2023/city=S%C3%A3o Paulo", "year=__HIVE_DEFAULT_PARTITION__/city=Oslo"} {
		must(t, os.MkdirAll(filepath.Join(root, folder), 0o700))
		must(t, os.WriteFile(filepath.Join(root, folder, "part-0.parquet"), data, 0o600))
	}
	got, _, err := read[struct {
		N, Year int
		City    string
	}](t, root+"/**/*.parquet", 0)
	if fmt.Sprint(got) != "[{7 2023 São Paulo} {7 0 Oslo}]" || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestUnneededColumnsAreNotRead(t *testing.T) {
	type pair struct{ A, B int }
	random := rand.New(rand.NewPCG(1, 2))
	records := make([]pair, 10_000)
	for i := range records {
		records[i] = pair{random.Int(), random.Int()}
	}
	report, err := scan(t, column.TypeFor[pair](), write(t, records...), 0, column.Mask{false, true}, func(*column.Batch) error { return nil })
	if n := report.Progress.Load(); err != nil || n < 80_000 || n > 90_000 {
		t.Errorf("read %d bytes for one column of 80,000: %v", n, err)
	}
}

func TestErrors(t *testing.T) {
	type one struct{ N int }
	whole, err := encode([]one{{1}})
	must(t, err)
	for want, data := range map[string][]byte{
		"is not a Parquet file": []byte("n\n1\n"),
		"cut short":             whole[:len(whole)-9],
	} {
		if _, _, err := read[one](t, save(t, "t.parquet", data), 0); err == nil || !strings.Contains(err.Error(), "t.parquet") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, _, err := read[struct{ X int }](t, write(t, one{1}), 0); err == nil || !strings.Contains(err.Error(), `the columns are "N"`) {
		t.Errorf("another table: %v", err)
	}
	far := time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
	if _, err := encode([]struct{ At time.Time }{{far}, {time.Unix(0, 1)}}); err == nil || !strings.Contains(err.Error(), "micros") {
		t.Errorf("a time out of range: %v", err)
	}
	type lasting struct {
		At time.Time `parquet:",micros"`
	}
	if got, _, err := read[lasting](t, write(t, lasting{far.Add(1)}), 0); err != nil || !got[0].At.Equal(far) {
		t.Errorf("microseconds: %v, %v", got, err)
	}
}

func duckdb(t testing.TB, sql string, args ...any) string {
	t.Helper()
	if _, err := exec.LookPath("duckdb"); err != nil {
		t.Skip("duckdb is not on PATH")
	}
	out, err := exec.Command("duckdb", "-no-init", "-list", "-noheader", "-c", "SET TimeZone = 'UTC';"+fmt.Sprintf(sql, args...)).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func TestDuckDBReadsEverySave(t *testing.T) {
	type hit struct {
		Path  string
		N     int
		Score *float64
		Ok    bool
		At    time.Time
		Tags  []int
	}
	at := time.Date(2024, 3, 4, 12, 0, 0, 1000, time.FixedZone("", 3*3600))
	records := []hit{{"a,\"b\"\nç", math.MaxInt64, new(0.1), true, at, []int{1, 2}}, {" x", -1, nil, false, at, nil}, {"y", 0, new(math.Inf(1)), false, at, []int{}}}
	const want = "a,\"b\"\nç|9223372036854775807|0.1|true|2024-03-04 09:00:00.000001+00|[1, 2]\n" +
		" x|-1|NULL|false|2024-03-04 09:00:00.000001+00|NULL\ny|0|inf|false|2024-03-04 09:00:00.000001+00|[]\n"
	paths := []string{write(t, records...)}
	for name, format := range map[string]table.Format{"t.csv": table.CSV, "t.tsv": table.TabbedCSV, "t.jsonl": table.JSON} {
		e := table.NewEncoder(format, column.TypeFor[hit]())
		data := e.Header()
		must(t, eachBatch(records, func(b *column.Batch) (err error) { data, err = e.Append(data, b); return err }))
		paths = append(paths, save(t, name, data))
	}
	for _, path := range paths {
		if got := duckdb(t, `SELECT Path, N, Score::DOUBLE, Ok, "At"::TIMESTAMPTZ, Tags::INT[] FROM '%s'`, path); got != want {
			t.Errorf("%s:\n got %q\nwant %q", filepath.Base(path), got, want)
		}
	}
	nested := []everything{{}, {Away: &spot{1, []string{"t"}}, Grid: [][]int{{}, {2, 3}}, Counts: map[string]*int{"a": nil}}}
	if got := duckdb(t, "SELECT Away, Grid, Counts FROM '%s'", write(t, nested...)); got != "NULL|NULL|NULL\n{'X': 1, 'Tags': [t]}|[[], [2, 3]]|{a=NULL}\n" {
		t.Errorf("nested values: %q", got)
	}
}

func TestReadsDuckDB(t *testing.T) {
	for _, options := range []string{"COMPRESSION snappy", "COMPRESSION zstd, PARQUET_VERSION v2"} {
		path := filepath.Join(t.TempDir(), "t.parquet")
		duckdb(t, `COPY (SELECT i AS id, if(i %% 2 = 0, NULL, i)::INT AS odd, 'k' || i %% 3 AS key, (i / 4)::DECIMAL(9, 2) AS price,
			(-i / 4)::DECIMAL(30, 2) AS debt, DATE '2024-03-04' AS day, TIMESTAMP '2024-03-04 10:00:00.5' AS seen, TIME '01:02:03' AS clock,
			'00112233-4455-6677-8899-aabbccddeeff'::UUID AS uid, [i, NULL] AS list, {'the-x': i, '2y': 'z'} AS point, MAP {i: 'm'} AS names, NULL AS nothing
			FROM range(5000) r(i)) TO '%s' (ROW_GROUP_SIZE 2048, %s)`, path, options)
		columns, err := Columns(t.Context(), source.NewOpener(source.Config{}), func(group []Column) string { return fmt.Sprint(group) }, path)
		must(t, err)
		const schema = "[{id int} {odd *int} {key string} {price float64} {debt float64} {day time.Time} {seen time.Time} {clock time.Duration} {uid string} " +
			"{list []*int} {point [{the-x int} {2y string}]} {names map[int]string} {nothing *int}]"
		if fmt.Sprint(columns) != schema {
			t.Errorf("columns are %v", columns)
		}
		got, report, err := read[struct {
			ID, Odd     int
			Key         string
			Price, Debt float64
			Day, Seen   time.Time
			Clock       time.Duration
			UID         string
			List        []any
			Point       struct{ TheX int }
			Names       map[int]string
			Nothing     *int
		}](t, path, 4096)
		if err != nil || len(got) != 5000 {
			t.Fatalf("got %d records, rejects %.3v, error %v", len(got), report.Rejects, err)
		}
		const want = "{4999 4999 k1 1249.75 -1249.75 2024-03-04 00:00:00 +0000 UTC 2024-03-04 10:00:00.5 +0000 UTC 1h2m3s " +
			"00112233-4455-6677-8899-aabbccddeeff [4999 <nil>] {4999} map[4999:m] <nil>}"
		if fmt.Sprint(got[4999]) != want || report.Fields["Odd"] != (column.FieldCount{Present: 2500, Absent: 2500, Skews: true}) {
			t.Errorf("the last record is %v, and the fields %v", got[4999], report.Fields)
		}
	}
}

type order struct {
	Country, Status string
	Quantity        int
	Price           float64
}

func BenchmarkRead(b *testing.B) {
	const rows = 1_000_000
	path, typ := filepath.Join(b.TempDir(), "t.parquet"), column.TypeFor[order]()
	duckdb(b, `COPY (SELECT 'c' || hash(i) %% 20 AS country, 's' || hash(-i) %% 5 AS status, (hash(i + 1) %% 12)::BIGINT AS quantity,
		hash(i + 2) %% 20000 / 100 AS price FROM range(%d) r(i)) TO '%s'`, rows, path)
	for b.Loop() {
		_, err := scan(b, typ, path, 0, column.All(typ), func(*column.Batch) error { return nil })
		must(b, err)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
}

func BenchmarkWrite(b *testing.B) {
	records := make([]order, 200_000)
	for i := range records {
		records[i] = order{fmt.Sprint("c", i%20), fmt.Sprint("status ", i), i % 12, float64(i) / 100}
	}
	for b.Loop() {
		_, err := encode(records)
		must(b, err)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(records)), "ns/row")
}
