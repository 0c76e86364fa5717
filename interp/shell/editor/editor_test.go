package editor

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/term"

	"github.com/gospark/gospark/interp/complete"
	"github.com/gospark/gospark/interp/render"
	"github.com/gospark/gospark/interp/shell/terminaltest"
)

const (
	up, down, left  = "\x1b[A", "\x1b[B", "\x1b[D"
	home, end, del  = "\x1b[1~", "\x1b[4~", "\x1b[3~"
	interrupted     = "<interrupted>"
	endOfInput      = "<end of input>"
	wideCandidate   = "wide_candidate_that_does_not_fit_on_the_screen_at_all"
	testScreenWidth = 40
)

// user is someone at a terminal where an editor reads entries until the end of input.
type user struct {
	*terminaltest.Terminal
	t       *testing.T
	entries chan string
}

func newUser(t *testing.T, history ...string) *user {
	u := &user{terminaltest.New(t, testScreenWidth, 12), t, make(chan string, 1000)}
	fd := int(u.TTY.Fd())
	e, err := New(Config{
		In: u.TTY, Out: u.TTY, Prompt: "> ", Continuation: ". ", History: history,
		Screen: func() render.Screen {
			width, height, _ := term.GetSize(fd)
			return render.Screen{Width: max(width, 1), Height: height, Color: true}
		},
		Finished: func(entry string) bool {
			return strings.Count(entry, "{") <= strings.Count(entry, "}") && strings.Count(entry, "`")%2 == 0
		},
		Complete: func(entry string, cursor int) complete.Completion {
			c := complete.Completion{Start: strings.LastIndexAny(entry[:cursor], " .") + 1}
			for _, word := range []string{"Count", "CountBy", "Collect", "wide", wideCandidate} {
				if strings.HasPrefix(strings.ToLower(word), strings.ToLower(entry[c.Start:cursor])) {
					c.Candidates = append(c.Candidates, complete.Candidate{Text: word, Label: word})
				}
			}
			return c
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	var reader sync.WaitGroup
	t.Cleanup(reader.Wait)
	reader.Go(func() {
		for {
			entry, err := e.Read(t.Context())
			if errors.Is(err, ErrInterrupt) {
				entry = interrupted
			} else if err != nil {
				if !errors.Is(err, io.EOF) || e.Close() != nil {
					u.entries <- err.Error()
				}
				u.entries <- endOfInput
				return
			} else {
				e.Remember(entry)
			}
			u.entries <- entry
		}
	})
	u.Await("> ‸")
	return u
}

func (u *user) gets(want ...string) {
	u.t.Helper()
	for _, w := range want {
		select {
		case got := <-u.entries:
			if got != w {
				u.t.Fatalf("got %q, want %q", got, w)
			}
		case <-time.After(terminaltest.Patience):
			u.t.Fatalf("waited in vain for %q; the screen is:\n%s", w, u.Screen())
		}
	}
}

func (u *user) sees(want string) {
	u.t.Helper()
	u.Until(fmt.Sprintf("%q", want), func(screen string) bool { return screen == want })
}

func TestKeys(t *testing.T) {
	for name, c := range map[string]struct{ keys, want string }{
		"Delete on an empty line stays":     {del + "a\r", "a"},
		"Ctrl-Space on an empty line stays": {"\x00a\r", "a"},
		"Ctrl-D within a line deletes":      {"ab" + left + "\x04\r", "a"},
		"Home and End":                      {"b" + home + "a" + end + "c\r", "abc"},
		"CRLF is one Enter":                 {"{\r\n}\r\n", "{\n}"},
		"word keys":                         {"one two\x1b[1;5Dx\x1bb\x1bd\r", "one"},
		"Ctrl-W keeps what follows":         {"ab cd" + left + left + left + "\x17\r", " cd"},
		"Ctrl-T on one character":           {"a\x14b\r", "ab"},
		"kill and yank keep to their line":  {"{\rab\x15x\x19\r}" + up + home + "\x0b\r", "{\n\n}"},
		"unknown keys do nothing":           {"a\x1b[15~\x1bx\x1c\r", "a"},
		"Ctrl-C discards":                   {"{\ra\x03", interrupted},
		"Alt-Enter adds a line":             {"a\x1b\rb\r", "a\nb"},
		"an unbracketed paste keeps tabs":   {"{\r\ta\r\r\r}\r", "{\n\ta\n\n\n}"},
		"Tab repairs case":                  {"x.col\t\r", "x.Collect"},
		"Tab, Tab, Ctrl-K":                  {"Cou\t\t\x0b\r", "Count"},
		"Enter picks from the menu":         {"Co\t\t\t\r()\r", "CountBy()"},
		"Down over a wide candidate":        {"wi\t" + down + down + "\r\r", wideCandidate},
		"Ctrl-G restores what was typed":    {"Co\t\t\x07\r", "Co"},
		"Ctrl-R":                            {"\x12OLD\r", "older {\n}"},
		"Ctrl-R again":                      {"\x12old\x12\r", "oldest"},
		"Ctrl-C leaves a search":            {"x\x12old\x03\r", "x"},
		"Up within an entry, then past it":  {up + up + up + "\r", "oldest"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, "oldest", "older {\n}")
			u.Type(c.keys)
			u.gets(c.want)
		})
	}
}

func TestEditingARecalledEntryLeavesTheHistoryAlone(t *testing.T) {
	u := newUser(t, "first")
	u.Type(up + "!\r" + "\x12first\x12" + home + del + "\r" + up + up + up + "\r")
	u.gets("first!", "irst", "first")
}

func TestPasteIsOneEditAndWaitsForEnter(t *testing.T) {
	u := newUser(t)
	u.Paste("a {\n\tCo\t1\n}\nb\x1b[2J")
	u.sees("> a {\n.     Co    1\n. }\n. b\\x1b[2J‸")
	u.Type("\r")
	u.gets("a {\n\tCo\t1\n}\nb\x1b[2J")
}

func TestTypedLinesAreIndented(t *testing.T) {
	u := newUser(t)
	u.Type("f {\r")
	u.Await(".     ‸")
	u.Type("`a\r")
	u.Await("`a\n. ‸")
	u.Type("`\r")
	u.Await("`\n. ‸")
	u.Type("\t}")
	u.Await(". }‸")
	u.Type("\r")
	u.gets("f {\n\t`a\n`\n}")
}

func TestBlankLinesGiveUpOnAnEntry(t *testing.T) {
	u := newUser(t)
	u.Type("{\r")
	u.Await(".     ‸")
	u.Type("\r")
	u.Await("unfinished")
	u.Type("\r")
	u.gets("{")
}

func TestCursorFollowsWideAndWrappedText(t *testing.T) {
	u := newUser(t)
	u.Type("日本語🙂x" + left + left + left)
	u.sees("> 日本‸語🙂x")
	fill := strings.Repeat("a", testScreenWidth-2)
	u.Type(end + "\x15" + fill)
	u.sees("> " + fill + "\n‸")
	u.Type("\x7f語" + left + left)
	u.sees("> " + fill[2:] + "‸a\n語")
}

func TestMenuComesAndGoes(t *testing.T) {
	u := newUser(t)
	u.Type("cou\t")
	u.sees("> Count‸\nCount\nCountBy")
	u.Type("\x1b")
	u.sees("> Count‸")
}

func TestEntryTallerThanTheScreenScrolls(t *testing.T) {
	u := newUser(t)
	u.Paste("first" + strings.Repeat("\nx", 30) + "\nlast")
	u.sees(strings.Repeat(". x\n", 11) + ". last‸")
	u.Type(strings.Repeat(up, 31))
	u.sees("> f‸irst" + strings.Repeat("\n. x", 11))
}

func TestOutputWithoutANewlineSurvivesThePrompt(t *testing.T) {
	terminal := terminaltest.New(t, testScreenWidth, 12)
	fmt.Fprint(terminal.TTY, "partial")
	e, err := New(Config{In: terminal.TTY, Out: terminal.TTY, Prompt: "> ", Screen: func() render.Screen { return render.Screen{Width: testScreenWidth} }})
	if err != nil {
		t.Fatal(err)
	}
	var reader sync.WaitGroup
	t.Cleanup(reader.Wait)
	reader.Go(func() { _, _ = e.Read(t.Context()) })
	terminal.Await("partial\n> ‸")
}

func TestResizeRedraws(t *testing.T) {
	u := newUser(t)
	u.Type(strings.Repeat("a", 25))
	u.Await("a‸")
	u.Resize(20, 12)
	if err := syscall.Kill(syscall.Getpid(), syscall.SIGWINCH); err != nil {
		t.Fatal(err)
	}
	u.sees("> " + strings.Repeat("a", 18) + "\naaaaaaa‸")
}

func TestEndOfInputRestoresTheTerminal(t *testing.T) {
	u := newUser(t)
	if !u.Bracketed() {
		t.Error("pastes are not bracketed at the prompt")
	}
	u.Type("\x04")
	u.gets(endOfInput)
	u.Type("echoed\r")
	u.Await("echoed\n")
	if u.Bracketed() {
		t.Error("pastes are still bracketed")
	}
}

func TestRandomKeysNeverBreakTheEditor(t *testing.T) {
	keys := []string{"a", "語", " ", "{", "}", "Co", "\t", "\x7f", "\x0b", "\x15", "\x14", "\x17", "\x19", "\x12", "\x13", "\x07",
		"\x1b\r", "\x1bb", "\x1bf", "\x1bd", "\x1b[Z", "\x1b[C", up, down, left, home, end, del}
	random := rand.New(rand.NewPCG(3, 4))
	u := newUser(t, "a Count", "{\n語\n}")
	for round := range 60 {
		var typed string
		for range 80 {
			typed += keys[random.IntN(len(keys))]
		}
		u.Type(typed + end + "\x03")
		u.gets(interrupted)
		// The last round's prompt looks the same, and between prompts the terminal would swallow a Ctrl-C.
		u.Until("the next prompt", func(screen string) bool {
			return strings.Count(screen, "^") == round+1 && strings.HasSuffix(screen, "C\n> ‸")
		})
	}
}
