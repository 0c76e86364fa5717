package shell

import (
	"strings"
	"testing"
)

// openAsRows opens a log in which @T stands for a time, and prints the fields other than the time, a record to a line.
func openAsRows(t *testing.T, log string) string {
	t.Helper()
	inDirectory(t, "app.log", strings.ReplaceAll(log, "@T", "2024-03-04 10:00:00"))
	o := runShell(t, "", "--strict", "--tz=UTC", "--format=csv", "-e", ":open app.log\ndata.Print()")
	return strings.ReplaceAll(strings.ReplaceAll(o.stdout, "2024-03-04T10:00:00Z,", ""), "Time,", "")
}

func TestOpenFindsLevels(t *testing.T) {
	for _, c := range []struct{ name, log, want string }{
		{"httpd", "[Mon Mar 04 10:00:00.000000 2024] [core:error] [pid 1:tid 2] AH00037: no\n" +
			"[Mon Mar 04 10:00:00.000000 2024] [:warn] [pid 1] x\n[Mon Mar 04 10:00:00.000000 2024] [http:trace3] y\n",
			"Source,Level,Message\ncore,error,[pid 1:tid 2] AH00037: no\n,warn,[pid 1] x\nhttp,trace3,y\n"},
		{"PostgreSQL", "@T UTC [1] LOG:  up\n@T UTC [2] a@b ERROR:  no\n@T UTC [2] a@b HINT:  try\n@T UTC [2] a@b STATEMENT:  select\n\t1\n",
			"Source,Level,Message\n[1],LOG,up\n[2] a@b,ERROR,no\n[2] a@b,HINT,try\n[2] a@b,STATEMENT,\"select\n\t1\"\n"},
		{"MySQL", "@T 0 [System] up\n@T 8 [ERROR] no\n@T 8 [Warning] old\n", "Source,Level,Message\n0,System,up\n8,ERROR,no\n8,Warning,old\n"},
		{"padded", "@T [   INFO] a\n@T [WARNING] b\n", "Level,Message\nINFO,a\nWARNING,b\n"},
		{"with no gaps", "[@T][WARN ][c.s.Cart] a\n", "Level,Message\nWARN,[c.s.Cart] a\n"},
		{"in the time's brackets", "[@T: INFO/Worker-1] a\n[@T WARN  my::db] b\n", "Level,Source,Message\nINFO,Worker-1,a\nWARN,my::db,b\n"},
		{"among words that are levels too", "@T:app.config:DEBUG:config read\n@T:app:INFO:ERROR count is 0\n",
			"Source,Level,Message\napp.config,DEBUG,config read\napp,INFO,ERROR count is 0\n"},
		{"after two sources", "@T [a b] [c] INFO x\n", "Source,Level,Message\n[a b] [c],INFO,x\n"},
		{"after a container's name", "db-1  | @T UTC [1] LOG:  up\n", "Source,Origin,Level,Message\ndb-1,[1],LOG,up\n"},
		{"after seconds since 1970", "1709546400.000 INFO a\n", "Level,Message\nINFO,a\n"},
		{"on the next line", "@T Shop main\nINFO: a\n@T Shop pay\nSEVERE: b\n", "Source,Level,Message\nShop main,INFO,a\nShop pay,SEVERE,b\n"},
		{"on a few lines", "@T GET /\n@T ERROR no\n@T up\n", "Level,Message\n,GET /\nERROR,no\n,up\n"},
		{"on a few lines, in lower case", "@T error count is 0\n@T error: no\n@T up\n", "Level,Message\n,error count is 0\nerror,no\n,up\n"},
		{"on none", "@T error count is 0\n@T config read\n@T up\n", "Message\nerror count is 0\nconfig read\nup\n"},
		{"before signed numbers", "@T -1200 m\n@T -2999 m\n@T up\n", "Message\n'-1200 m\n'-2999 m\nup\n"},
		{"between tabs, with a trace", strings.Repeat("@T\tINFO\tapp\tup\n", 9) + "@T\tERROR\tapp\tno\nmain.run\n",
			"Level,Message\n" + strings.Repeat("INFO,\"app\tup\"\n", 9) + "ERROR,\"app\tno\nmain.run\"\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := openAsRows(t, c.log); got != c.want {
				t.Errorf("got\n%swant\n%s", got, c.want)
			}
		})
	}
}

func TestOpenKeepsRareLevels(t *testing.T) {
	for _, c := range []struct{ usual, rare, want string }{
		{"@T INFO up\n", "@T CRITICAL full\n", "\nCRITICAL,full\n"},
		{"@T INFO up\n", "@T ODD one\n", "\n,ODD one\n"},
		{"@T [notice] up\n", "@T [emerg] full\n", "\nemerg,full\n"},
		{"@T [1] LOG:  up\n", "@T [2] a@b DETAIL:  key\n", "\n[2] a@b,DETAIL,key\n"},
		{"INFO @T up\n\tat A.b\n", "ODD @T one\n", "\nODD,one\n"},
	} {
		if got := openAsRows(t, strings.Repeat(c.usual, 1025)+c.rare+strings.Repeat(c.usual, 1000)); !strings.Contains(got, c.want) {
			t.Errorf("%q did not give %q", c.rare, c.want)
		}
	}
}

func TestOpenDoesNotGuessWildly(t *testing.T) {
	for _, log := range []string{
		strings.Repeat("* commit 3fa9c1e\n| Author: A <a@b.example>\n| Date:   Mon Mar 4 10:00:00 2024 +0900\n| \n|     Fix it\n| \n", 3),
		strings.Repeat("INFO:app:up\nERROR:app:no\nWARNING:db:slow\n", 3),
	} {
		runShell(t, log, "-e", ":open").shows("No format was recognised", "If records span lines")
	}
}
