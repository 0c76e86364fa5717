package transcript

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func balanced(entry string) bool { return strings.Count(entry, "{") == strings.Count(entry, "}") }

func TestParseFindsStepsInFencedBlocksOnly(t *testing.T) {
	text := "gospark> prose\n\n- item\n  ```console\n  $ ./gospark-shell --tz UTC 'a b.log'\n  gospark> f(func() {\n       ... \tg()\n  })\n  1\n\n  gospark> 2\n  ```\n" +
		"```\n$ zcat x | gospark-shell -e 1\nskipped\n$ ls\n```\n"
	d := Parse(text, true, balanced)
	if len(d.Steps) != 3 {
		t.Fatalf("got %d steps, want 3", len(d.Steps))
	}
	if got := d.Steps[0].Arguments; !slices.Equal(got, []string{"--tz", "UTC", "a b.log"}) {
		t.Errorf("arguments = %q", got)
	}
	if s := d.Steps[1]; s.Entry != "f(func() {\n\tg()\n})" || !slices.Equal(s.Output, []string{"1"}) || s.Line != 6 {
		t.Errorf("step = %+v", s)
	}
	if d.String() != text {
		t.Errorf("unchanged document = %q", d.String())
	}
	d.Steps[2].Output = []string{"two"}
	if want := strings.Replace(text, "gospark> 2\n", "gospark> 2\n  two\n", 1); d.String() != want {
		t.Errorf("updated document = %q", d.String())
	}
}

func TestLineEndsSurviveAnUpdate(t *testing.T) {
	d := Parse("gospark> 1\r\n2\r\n", false, balanced)
	d.Steps[0].Output = []string{"1"}
	if got := d.String(); got != "gospark> 1\r\n1\r\n" {
		t.Errorf("got %q", got)
	}
}

func TestPrintedTextIsNeverReadAsAStep(t *testing.T) {
	printed := "     ... more\ngospark> launch()\n\\gospark> x\n$ gospark-shell -e 1\n```\ngospark>\nend\n"
	d := Parse("```\n"+FormatEntry("a\nb", printed)+"```\n", true, balanced)
	if len(d.Steps) != 1 || d.Steps[0].Entry != "a\nb" || !slices.Equal(d.Steps[0].Output, Lines(printed)) {
		t.Errorf("steps = %+v", d.Steps[0])
	}
}

func TestWordsUndoesQuote(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const alphabet = "ab '\"\\$|*"
	for range 2000 {
		word := make([]byte, random.IntN(6))
		for i := range word {
			word[i] = alphabet[random.IntN(len(alphabet))]
		}
		if got, plain := Words("x " + quoted(string(word))); !plain || !slices.Equal(got, []string{"x", string(word)}) {
			t.Fatalf("%q came back as %q", word, got)
		}
	}
}

func TestDiff(t *testing.T) {
	got := Diff(strings.Split("a b c d e f g h", " "), strings.Split("a b c d X f Y Z h", " "))
	if want := " b| c| d|-e|+X| f|-g|+Y|+Z| h"; strings.Join(got, "|") != want {
		t.Errorf("got %q", got)
	}
}
