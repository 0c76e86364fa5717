package interp

import (
	"strings"
	"testing"
)

func TestParquetKeepsNanosecondsThatShowLate(t *testing.T) {
	s := newTestSession(t, Options{Vars: map[string]string{"dir": t.TempDir()}})
	s.must(`seen := sc.Accumulator[int]()
times := sc.Range(0, 9000, 3).Map(func(n int) time.Time { seen.Add(1); return time.Unix(int64(n), int64(n/8999)).UTC() })
times.SaveAsParquet(dir + "/a.parquet")`)
	s.expect(`seen.Value()`, "9000")
	s.must(`times.SaveAsParquet(dir + "/parts")
func same(d RDD[time.Time]) bool { return fmt.Sprint(d.Collect()) == fmt.Sprint(times.Collect()) }`)
	s.expect(`same(sc.ParquetFile[time.Time](dir+"/a.parquet")), same(sc.ParquetFile[time.Time](dir+"/parts"))`, "true true")
}

func TestANoteNamesItsFirstLine(t *testing.T) {
	const start = `192.0.2.1 - - [04/Mar/2024:10:00:00 +0000] "GET / HTTP/1.1" 200 5 "-" "probe`
	path := writeFile(t, "a.log", strings.Repeat(start+"\"\n", 50)+strings.Repeat(start+"\n", 20))
	s := newTestSession(t, Options{SplitSize: 1000, Vars: map[string]string{"path": path}})
	s.expect(`sc.TextFile(path).ParseAccess().Count()`, "70")
	if notes := s.Jobs()[0].Notes; len(notes) != 1 || !strings.HasSuffix(notes[0], "in 20 records, first at "+path+":51") {
		t.Errorf("the notes are %q", notes)
	}
}
