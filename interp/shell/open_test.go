package shell

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestAFileOfRejectsIsCountedByLinesAndNamed(t *testing.T) {
	inDirectory(t, "a.log", "junk\n2024-03-04 10:00:00 ERROR failed\n\tat A.b\n2024-03-04 10:00:01 INFO up\n2024-03-04 10:00:02 INFO up\n")
	if err := os.WriteFile("b.log", []byte("one\ntwo\nthree\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, split := range []string{"16", "1m"} {
		o := runShell(t, ":open a.log b.log\ndata.Count()\n:rejects", "--quiet", "--split-size", split)
		o.shows("b.log:1: the pattern does not match (a record of 3 lines)")
		o.is(0, o.stdout, "4 lines rejected", "no record came from b.log\n")
	}
}

func TestOpenReadsTheWholeTime(t *testing.T) {
	for stamp, want := range map[string]string{
		"Mon Mar  4 10:00:00 PST 2024":               "18:00",
		"Mon Mar  4 10:00:00 PST 2024:":              "18:00",
		"Mon Mar  4 01:00:00 PM PST 2024":            "21:00",
		"Mon Mar  4 10:00:00 +03 2024":               "07:00",
		"Mon  4 Mar 10:00:00 CET 2024":               "09:00",
		"Mon 04 Mar 2024 01:00:00 PM PST":            "21:00",
		"Mon Mar 4 10:00:00 2024 +0900":              "01:00",
		"Mon, 04 Mar 2024 10:00:00 +0900":            "01:00",
		"Mar 04, 2024 1:00:00 PM":                    "07:30",
		"2024-03-04 10:00:00.123 PST":                "18:00",
		"2024-03-04 10:00:00 IST":                    "04:30",
		"2024-03-04 10:00:00+09":                     "01:00",
		"2024-03-04 10:00:00 -03":                    "13:00",
		"2024-03-04 10:00:00.5 +0900 JST m=+0.1":     "01:00",
		"2024-03-04T10:00:00+01:00[Europe/Paris]":    "09:00",
		"Mon Mar 04 2024 10:00:00 GMT+0900 (X Time)": "01:00",
		"Mon 2024-03-04 10:00:00 PST elm app[1]:":    "18:00",
		"Mon Mar  4 10:00:00 PST 2024 elm app[1]:":   "18:00",
		"1709546400.123456":                          "10:00",
	} {
		t.Run(stamp, func(t *testing.T) {
			const show = `:open
data.Map(func(r %s) string { return r.Time.UTC().Format("2006-01-02 15:04 ") + r.Message }).Print()`
			record := "Record"
			if strings.Contains(stamp, "app[1]") {
				record = "Syslog"
			}
			runShell(t, stamp+" GET up\n", "--tz", "Asia/Kolkata", "-e", fmt.Sprintf(show, record)).is(0, "2024-03-04 "+want+" GET up\n")
		})
	}
}

func TestOpenReadsLogsOfKnownShapes(t *testing.T) {
	for log, want := range map[string]string{
		"commit 3fa9c1e (HEAD)\nMerge: 1 2\nAuthor: A B <a@b.example>\nDate:   Mon Mar 4 10:00:00 2024 +0900\n\n    Fix it\n\n" +
			"commit 77b0d2a\nAuthor: C <>\nDate:   Sun Mar 3 10:00:00 2024 -0800\n": "Commit,Author,Email,Time,Message\n" +
			"3fa9c1e,A B,a@b.example,2024-03-04T10:00:00+09:00,Fix it\n77b0d2a,C,,2024-03-03T10:00:00-08:00,\n",
		"24/03/04 10:00:00 INFO up\n24/03/05 10:00:00 WARN down\n":         "Time,Level,Message\n2024-03-04T10:00:00Z,INFO,up\n2024-03-05T10:00:00Z,WARN,down\n",
		"2024-03-04 10:00:00 -12 degrees\n2024-03-04 11:00:00 5 degrees\n": "Time,Message\n2024-03-04T10:00:00Z,'-12 degrees\n2024-03-04T11:00:00Z,5 degrees\n",
		"2024-03-04 10:00:00 PST up\n2024-03-04 11:00:00 GET /\n":          "Time,Message\n2024-03-04T10:00:00-08:00,up\n2024-03-04T11:00:00Z,GET /\n",
		"3fa9c1e\tAnn\tFix it\n77b0d2a\tBob\tAdd it\n":                     "Column1,Column2,Message\n3fa9c1e,Ann,Fix it\n77b0d2a,Bob,Add it\n",
		"{\n  \"n\": 1\n}\n": "N\n1\n",
	} {
		runShell(t, log, "--tz", "UTC", "--format=csv", "-e", ":open").is(0, want)
	}
	runShell(t, "E0304 10:00:00.123456    1 main.go:12] down\n", "--tz", "UTC", "--format=csv", "-e", ":open").shows("E,20", "-03-04T10:00:00.123456Z,main.go:12,down")
}

func TestOpenSeesTheKeysOfManyFiles(t *testing.T) {
	for _, space := range []string{"", "\n"} {
		inDirectory(t, "00.json", "{"+space+`"n":0}`)
		for i := 1; i < 40; i++ {
			text := fmt.Sprintf(`{%s"n":%d,"key%[2]d":true}`, space, i)
			if err := os.WriteFile(fmt.Sprintf("%02d.json", i), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		runShell(t, "", "-e", ":open *.json").shows(`json:"key1"`, `json:"key2"`, `json:"key38"`)
	}
}

func TestOpenTakesAPathWithSpaces(t *testing.T) {
	inDirectory(t, "my app.log", "up\n")
	runShell(t, "", "-e", ":open my app.log\ndata.Count()").is(0, "1\n")
	runShell(t, "", "-e", ":open x my app.log\nx.Count()").is(0, "1\n")
	if err := os.WriteFile("app.log", []byte("up\ndown\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	runShell(t, "", "-e", ":open my app.log\nmy.Count()").is(0, "2\n")
}
