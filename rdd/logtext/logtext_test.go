package logtext

import (
	"regexp"
	"strings"
	"testing"
)

func checkEach(t *testing.T, f func(string) string, cases map[string]string) {
	t.Helper()
	for in, want := range cases {
		if got := f(in); got != want {
			t.Errorf("%q gave %q, want %q", in, got, want)
		}
	}
}

func TestField(t *testing.T) {
	const line = "  a\tb  c\u00a0d "
	for n, want := range map[int]string{-4: "", -3: "a", -1: "c\u00a0d", 0: line, 1: "a", 2: "b", 3: "c\u00a0d", 4: "", 1 << 62: ""} {
		if got := Field(line, n); got != want {
			t.Errorf("$%d is %q, want %q", n, got, want)
		}
	}
}

func TestExtract(t *testing.T) {
	var e Extractor
	cases := map[string]string{`ms=(\d+)`: "12", `\d+`: "12", `(\w+)=(\d+)`: "ms", `nope`: "", `(x)?ms`: ""}
	checkEach(t, func(expr string) string { return new(Extractor).Extract("took ms=12", expr) }, cases)
	checkEach(t, func(expr string) string { return e.Extract("took ms=12", expr) }, cases)
	defer func() {
		if message, _ := recover().(string); !strings.Contains(message, "missing closing )") {
			t.Errorf("a malformed expression gave %q", message)
		}
	}()
	new(Extractor).Extract("", "(")
}

func TestStripANSI(t *testing.T) {
	checkEach(t, StripANSI, map[string]string{
		"\x1b[36mlevel\x1b[0m=error":                       "level=error",
		"\x1b[1;38;5;196mé\x1b[m\x1b[K\x1b(B\x1b[?25l!":    "é!",
		"\x1b]8;;http://a.example\x1b\\link\x1b]8;;\x1b\\": "link",
		"\x1b]0;title\aok":                                 "ok",
		"cut \x1b[3":                                       "cut ",
		"\x1b]never ended":                                 "never ended",
		"\x1bé [0m":                                        "é [0m",
	})
}

func TestRoute(t *testing.T) {
	checkEach(t, Route, map[string]string{
		"/users/42?x=1":                               "/users/:id",
		"/api/v1/users/7/orders/":                     "/api/v1/users/:id/orders/",
		"/o/123e4567-e89b-12d3-a456-426614174000#top": "/o/:id",
		"/commit/9a8f2e8/diff":                        "/commit/:id/diff",
		"/s/x7Kq2mZp9LwA":                             "/s/:id",
		"/img/7.png":                                  "/img/:id.png",
		"/docs/1.2/oauth2/sha256sum/decade":           "/docs/1.2/oauth2/sha256sum/decade",
		"/blog/top-10-s3cure-k8s-tips":                "/blog/top-10-s3cure-k8s-tips",
		"/?next=/users/1":                             "/",
		"":                                            "",
	})
}

func TestTemplate(t *testing.T) {
	checkEach(t, Template, map[string]string{
		"no change here": "no change here",
		"Failed password for root from 192.0.2.7 port 22":          "Failed password for root from <*> port <*>",
		"2024-03-04T10:00:00.123+03:00 took 1.5ms, then -3s":       "<*> took <*>, then <*>",
		"[04/Mar/2024:10:00:00] Mar  4 10:00:00, Mon Jan 2":        "[<*>] <*> <*>, <*>",
		"id=abcdefab-e89b-12d3-a456-abcdefabcdef at 0x7f deadbeef": "id=<*> at <*> <*>",
		"[2001:db8::a]:443 ::1 fe80::ab aa:bb:cc:dd:ee:ff":         "[<*>]:<*> <*> <*> <*>",
		"mail to t.quill2+x@shop.example.":                         "mail to <*>.",
		"worker12 on web-01: S3Exception in std::abc, May fail":    "worker<*> on web-<*>: S3Exception in std::abc, May fail",
	})
}

func FuzzRewrites(f *testing.F) {
	f.Add("\x1b[1m/a/42?x 10:00 a.b@c.d Mar 4 ::1")
	colours := regexp.MustCompile("\x1b\\[[0-9;]*m")
	f.Fuzz(func(t *testing.T, s string) {
		if got, plain := StripANSI(s), colours.ReplaceAllString(s, ""); strings.Contains(got, "\x1b") || !strings.Contains(plain, "\x1b") && got != plain {
			t.Errorf("StripANSI(%q) = %q", s, got)
		}
		if got := Route(s); strings.ContainsAny(got, "?#") || Route(got) != got {
			t.Errorf("Route(%q) = %q", s, got)
		}
		// Messages that differ only in their digits are alike, unless those are in an exception's name.
		if other := strings.ReplaceAll(s, "1", "7"); Template(s) != Template(other) && !strings.Contains(s, "Error") && !strings.Contains(s, "Exception") {
			t.Errorf("Template(%q) = %q, but Template(%q) = %q", s, Template(s), other, Template(other))
		}
	})
}

func BenchmarkRewrites(b *testing.B) {
	var buffer []byte
	b.Run("Template", func(b *testing.B) {
		for b.Loop() {
			buffer = AppendTemplate(buffer[:0], "request completed for user u57777999 in session 9a8f2e8a7a5d from 192.0.2.7")
		}
	})
	b.Run("Route", func(b *testing.B) {
		for b.Loop() {
			buffer = AppendRoute(buffer[:0], "/api/v1/users/21/orders?page=2")
		}
	})
}
