package infer

import (
	"context"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/table/parquetfile"
	"github.com/gospark/gospark/rdd/source"
)

// open returns the entries for a file called "in", or the error, with runs of white space made single spaces.
func open(t testing.TB, content, format string) string {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("in", []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	opener := source.NewOpener(source.Config{})
	defer opener.Close()
	entries, err := Open(context.Background(), opener, Request{Name: "data", Paths: []string{"in"}, Format: format, Zone: time.UTC})
	if err != nil {
		return err.Error()
	}
	code := strings.Join(strings.Fields(strings.Join(entries, " ")), " ")
	return strings.NewReplacer("_ struct{} `keys:\"all\"` // report any key that has no field ", "", "`", "'").Replace(code)
}

func TestOpenSaysThatParquetIsDamaged(t *testing.T) {
	if got := open(t, "PAR1\x15 and then it stops", ""); !strings.HasPrefix(got, "in is damaged") {
		t.Errorf("got %q", got)
	}
}

func TestOpen(t *testing.T) {
	const isoTime = `\d{4}[-/.]\d\d[-/.]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?`
	for _, c := range []struct{ name, content, format, want string }{
		{"empty", "", "", `data := sc.TextFile("in")`},
		{"prose", "It was late\nand, as ever, it rained.\nThe end\n", "", `// No format was recognised, so each line is a record;`},
		{"stanzas", "changeset: 1\nuser: ann\ndate: Mon Mar 04 10:00:00 2024 +0900\n\nchangeset: 0\nuser: bob\ndate: Mon Mar 04 09:00:00 2024 +0900\n", "",
			`try sc.MultilineFile('^changeset:', "in"). data := sc.TextFile("in")`},
		{"perhaps no header", "Ann\tOslo\nBob\tRome\n", "", `// The header is taken to be "Ann", "Oslo". If that row is a record, use :open --as headerless.`},
		{"said to have none", "Ann\tOslo\nBob\tRome\n", "headerless", `'header:"none"'`},
		{"ticks under their headings", "name,Tea\nAnn,Tea\nBob,\nCy,Tea\n", "", `Name string 'csv:"name"' Tea string }`},
		{"times under a header", "at,a,b\n2024-03-04 10:00:00,1,2\n", "", `At time.Time 'csv:"at"'`},
		{"one object", "{\n\"a\": [{\"n\": 1, \"m\": 2}, {\"n\": 2}]\n}\n", "",
			`A []struct { N int 'json:"n"' M *int 'json:"m"' } 'json:"a"' } data := sc.WholeTextFiles("in").Values().ParseJSON[Record]()`},
		{"a series of objects", "{\n\"a\": 1\n}\n{\n\"a\": 2\n}\n", "", `sc.WholeTextFiles("in").FlatMap(`},
		{"a zone of several meanings", "2024-03-04 10:00:00 IST up\n", "", `Time string // its zone's abbreviation could mean several`},
		{"a year that may be first", "24/03/04 10:00:00 INFO up\n", "", `Time string // "24/03/04" may start with its year`},
		{"access", `::1 - - [04/Mar/2024:10:00:00 +0000] "GET / HTTP/1.1" 200 5` + "\njunk\n", "", `data := sc.TextFile("in").ParseAccess()`},
		{"syslog", "Mar  4 10:00:00 elm app[1]: a=1 b=2\nMar  4 10:00:01 elm kernel: up\n", "", `data := sc.TextFile("in").ParseSyslog()`},
		{"syslog from a program named as a level is", "Mar  4 10:00:00 elm audit[1]: up\n", "", `data := sc.TextFile("in").ParseSyslog()`},
		{"two forms of time", "2024-03-04 10:00:00 up\n2024-03-04 10:00:01 up\n04/Mar/2024:10:00:02 odd\n", "", `joins the record before it, as does "04/Mar/2024:10:00:02 odd".`},
		{"override", "Mar  4 10:00:00 elm app[1]: a\n", "lines", `data := sc.TextFile("in")`},
		{"unknown format", "", "xml", `unknown format "xml"`},
		{"broken JSON", "booting\n{\"lvl\":\"info\"}\nl\":\"warn\"}\n{\"lvl\":\"error\"\n", "",
			`type Record struct { Lvl string 'json:"lvl"' } data := sc.TextFile("in").ParseJSON[Record]()`},
		{"JSON", `{"@timestamp":"2024-03-04T10:00:00Z","userId":7,"ms":1,"zip":"010","http":{"status_code":200},"tags":["a"],"v":1,"ts":1709546400.5,"took":"2ms"}
{"@timestamp":"2024-03-04T10:00:01Z","userId":null,"ms":1.5,"zip":"123","ok":true,"tags":[],"v":{},"ts":1709546401,"took":"1s","items":[{"a":1}],"2xx":123456789012345678901}`, "",
			`Timestamp time.Time 'json:"@timestamp"' UserID *int 'json:"userId"' Ms float64 'json:"ms"' Zip string 'json:"zip"' ` +
				`HTTP struct { StatusCode *int 'json:"status_code"' } 'json:"http"' Tags []string 'json:"tags"' V any 'json:"v"' Ts time.Time 'json:"ts"' ` +
				`Took time.Duration 'json:"took"' OK *bool 'json:"ok"' Items []struct { A int 'json:"a"' } 'json:"items"' X2xx *string 'json:"2xx"' }`},
		{"awkward keys", "{\"a b\":1,\"a_b\":2,\"`\\n\":3,\"-\":4,\"名\":5}", "",
			`AB int 'json:"a b"' AB2 int 'json:"a_b"' X int "json:\"'\\n\"" X2 int 'json:"-,"' X名 int 'json:"名"' }`},
		{"large and fractional", `{"n":9007199254740993}` + "\n" + `{"n":0.5}`, "", `N string`},
		{"JSON array", "[\n  {\n    \"a\": 1\n  }\n]\n", "", `A int 'json:"a"' } data := sc.WholeTextFiles("in").FlatMap(`},
		{"quoted numbers", `{"status":"200","id":"7","version":"1.10"}`, "", `Status int 'json:"status"' ID string 'json:"id"' Version string`},
		{"units", "Price,Share,Fee\n\"$1,200.50\",12%,$1\n-$3,7%,€1\n", "", `Price float64 'unit:"$"' Share int 'unit:"%"' Fee string`},
		{"a dirty cell", "a,b\nx,1\ny,#DIV/0!\nz,3\n", "", `B string 'csv:"b"' // numbers, but for values such as "#DIV/0!"`},
		{"coloured traces", "\x1b[2m2024-03-04 10:00:00\x1b[0m ERROR failed\n\tat A.b\n", "", `, "in").StripANSI().ParseRegexp[Record]('(?s)`},
		{"coloured logfmt", "\x1b[36mlevel\x1b[0m=error code=7 size=- debug\nlevel=info code=8 size=2\n", "",
			`Level string 'logfmt:"level"' Code int 'logfmt:"code"' Size *int 'logfmt:"size"' Debug *bool 'logfmt:"debug"' } data := sc.TextFile("in").StripANSI().ParseLogfmt[Record]()`},
		{"CSV", "Report\n\nOrder ID;Price;Day;Note\n1;2,5;25/03/2024;\n2;;01/04/2024;x\n", "",
			`OrderID int 'csv:"Order ID"' Price *float64 Day time.Time 'layout:"day-first"' Note string } data := sc.CSVFile[Record]("in")`},
		{"ambiguous CSV", "day,n\n03/04/2024,\"1,234\"\n", "", `Day string 'csv:"day"' // "03/04/2024" reads both ways`},
		{"tabs with no header", "INFO\tcart\t2024-03-04T10:00:00Z\t22\tall well\nERROR\tpay\t2024-03-04T10:00:01Z\t7\tnot so\n", "",
			`Level string Column2 string Time time.Time Column4 int Message string } data := sc.CSVFile[Record]("in")`},
		{"text", "2024-03-04 10:00:00,123 INFO app: up\n2024-03-04 10:00:01,456 WARN db: slow\n", "",
			`Time time.Time Level string Message string } data := sc.TextFile("in").ParseRegexp[Record]('^\[?(?P<time>` + isoTime},
		{"text with traces", "2024-03-04 10:00:00 [main] ERROR failed\njava.io.IOException: no\n\tat A.b(A.java:1)\n\tat A.c(A.java:2)\n", "",
			`Time time.Time Source string Level string Message string } data := sc.MultilineFile('^\[?` + isoTime + `', "in").ParseRegexp[Record]('(?s)^`},
		{"text with no level", "2024/03/04 10:00:00 listening on :80\n", "", `{ Time time.Time Message string }`},
	} {
		if got := open(t, c.content, c.format); !strings.Contains(got, c.want) || strings.HasPrefix(c.want, "data") && got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestOpenLooksAcrossTheFile(t *testing.T) {
	var content strings.Builder
	for i := range 60_000 {
		if i < 30_000 {
			fmt.Fprintf(&content, "{\"ms\":%d}\n", i)
		} else {
			fmt.Fprintf(&content, "{\"ms\":%d.5,\"late\":true}\n", i)
		}
	}
	if got := open(t, content.String(), ""); !strings.Contains(got, `Ms float64 'json:"ms"' Late *bool`) {
		t.Error(got)
	}
}

func TestOpenParquet(t *testing.T) {
	type order struct {
		ID    int `parquet:"order_id"`
		Price *float64
		To    struct {
			Zip int `parquet:"zip-code"`
		}
	}
	var content strings.Builder
	rows := column.TypeFor[order]()
	w, err := parquetfile.NewWriter(&content, rows, new(parquetfile.NanoColumns))
	if err == nil {
		err = column.EmitSlice(rows, reflect.ValueOf([]order{{ID: 1}}), column.All(rows), w.Write)
	}
	if err != nil || w.Close() != nil {
		t.Fatal("cannot write the file:", err)
	}
	want := `type Record struct { OrderID int 'parquet:"order_id"' Price *float64 To struct { ZipCode int 'parquet:"zip-code"' } } data := sc.ParquetFile[Record]("in")`
	if got := open(t, content.String(), ""); got != want {
		t.Error(got)
	}
}

// FuzzOpen checks that no file makes Open panic, or write a type that is not Go.
func FuzzOpen(f *testing.F) {
	for _, content := range []string{`{"a":[1,{"b":"2024-03-04"}]}`, "a=1 b=\"x\" c\n", "a,b\n1,\"2,5\"\n", "2024-03-04 10:00:00 INFO up\n"} {
		f.Add(content, uint8(0))
	}
	f.Fuzz(func(t *testing.T, content string, format uint8) {
		formats := append([]string{""}, Formats()...)
		// The errors of go/format start with a line number.
		if got := open(t, content, formats[int(format)%len(formats)]); got[0]-'0' < 10 {
			t.Fatal(got)
		}
	})
}
