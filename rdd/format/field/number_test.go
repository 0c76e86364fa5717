package field

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func TestNumbersAsPeopleWriteThem(t *testing.T) {
	for _, c := range []struct {
		text         string
		decimal      byte
		whole, float string // a value, or a part of an error
	}{
		{"010", 0, "10", "10"},
		{" +5 ", 0, "5", "5"},
		{"−5", 0, "-5", "-5"},
		{"12.0", 0, "12", "12"},
		{"0x1f", 0, "31", "not a number"},
		{"1_000", 0, "not a number", "not a number"},
		{"120e-1", 0, "12", "12"},
		{"1e-400", 0, "not a whole", "0"},
		{"1e400", 0, "range", "range"},
		{"9007199254740993.0", 0, "9007199254740993", "9.007199254740992e+15"},
		{"1,234", 0, "1234", "could mark"},
		{"1,234", '.', "1234", "1234"},
		{"1,234", ',', "not a whole", "1.234"},
		{"1.234", ',', "1234", "1234"},
		{"1,234,567.5", 0, "not a whole", "1.2345675e+06"},
		{"1.234.567", 0, "1234567", "1.234567e+06"},
		{"1\u00a0234,5", 0, "not a whole", "1234.5"},
		{"1'234", 0, "1234", "1234"},
		{"12,5", 0, "not a whole", "12.5"},
		{"12,5", '.', "not a number", "not a number"},
		{"12.5", ',', "not a whole", "12.5"},
		{"1,2,3", 0, "not a number", "not a number"},
		{"1.2.3", 0, "not a number", "not a number"},
		{"12 34", 0, "not a number", "not a number"},
		{"12%", 0, "not a number", "not a number"},
	} {
		agrees := func(v any, err error, want string) bool {
			return err == nil && fmt.Sprint(v) == want || err != nil && want[0] > '9' && strings.Contains(err.Error(), want)
		}
		if n, err := ParseInt(c.text, c.decimal); !agrees(n, err, c.whole) {
			t.Errorf("ParseInt(%q, %q) = %v, %v; want %s", c.text, c.decimal, n, err, c.whole)
		}
		if f, err := ParseFloat(c.text, c.decimal); !agrees(f, err, c.float) {
			t.Errorf("ParseFloat(%q, %q) = %v, %v; want %s", c.text, c.decimal, f, err, c.float)
		}
	}
}

func TestQuickNumbersAgreeWithStrconv(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for range 200_000 {
		text := make([]byte, rng.IntN(21))
		for i := range text {
			if text[i] = byte('0' + rng.IntN(10)); rng.IntN(12) == 0 {
				text[i] = "-.:/e"[rng.IntN(5)]
			}
		}
		s := string(text)
		n, err := strconv.ParseInt(s, 10, 64)
		if got, ok := QuickInt(s); ok && (err != nil || got != n) {
			t.Fatalf("QuickInt(%q) = %d", s, got)
		}
		if got, ok := spanInt("12345678"+s, NewSpan(8, 8+len(s), Text)); ok && (err != nil || got != n) {
			t.Fatalf("spanInt(%q) = %d", s, got)
		}
		f, err := strconv.ParseFloat(s, 64)
		if got, ok := QuickFloat(s, '.'); ok && (err != nil || fmt.Sprint(got) != fmt.Sprint(f)) {
			t.Fatalf("QuickFloat(%q) = %v", s, got)
		}
	}
}

func TestSpanFloatEqualsQuickFloat(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	line := make([]byte, 12)
	for range 200_000 {
		for i := range line {
			line[i] = "0123456789..,-/"[random.IntN(15)]
		}
		span, mark := NewSpan(random.IntN(len(line)+1), len(line), Text), ".,"[random.IntN(2)]
		got, ok := spanFloat(string(line), span, mark)
		if want, wantOK := QuickFloat(span.In(string(line)), mark); ok != wantOK || ok && got != want {
			t.Fatalf("%q gives %v, %v, not %v, %v", span.In(string(line)), got, ok, want, wantOK)
		}
	}
}
