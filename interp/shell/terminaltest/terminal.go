// Package terminaltest gives tests a pseudo-terminal with an emulated screen.
// The emulator knows only the sequences that the shell means to send, and
// fails the test on any other, so text that escapes from a log is noticed.
package terminaltest

import (
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/creack/pty"

	"github.com/gospark/gospark/interp/render"
)

// Patience bounds a wait that should take milliseconds, on a machine that may be very busy.
const Patience = 30 * time.Second

// Terminal is the user's side of a pseudo-terminal.
type Terminal struct {
	// TTY is the program's side.
	TTY *os.File

	t       testing.TB
	master  *os.File
	changed chan struct{}

	mu          sync.Mutex
	rows        [][]string // cells, scrollback included; "" is the right half of a wide character
	row, column int        // column == width means that the next character wraps
	width       int
	coloured    bool
	bracketed   bool
	escapes     int
	unknown     []string
}

// New opens a terminal, which is closed when the test ends.
func New(t testing.TB, width, height int) *Terminal {
	t.Helper()
	master, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	term := &Terminal{TTY: tty, t: t, master: master, changed: make(chan struct{}, 1), rows: [][]string{nil}}
	term.Resize(width, height)
	go term.read()
	t.Cleanup(func() {
		_, _ = tty.Close(), master.Close()
		term.mu.Lock()
		defer term.mu.Unlock()
		if len(term.unknown) > 0 {
			t.Errorf("the terminal received %q", term.unknown)
		}
	})
	return term
}

// Resize changes the size of the screen. Rows are not rewrapped.
func (term *Terminal) Resize(width, height int) {
	term.mu.Lock()
	term.width = width
	term.mu.Unlock()
	if err := pty.Setsize(term.master, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}); err != nil {
		term.t.Fatal(err)
	}
}

// Type sends keys, all at once.
func (term *Terminal) Type(keys string) {
	if _, err := term.master.WriteString(keys); err != nil {
		term.t.Fatal(err)
	}
}

// Paste sends text as a terminal pastes it.
func (term *Terminal) Paste(text string) {
	term.Type("\x1b[200~" + strings.ReplaceAll(text, "\n", "\r") + "\x1b[201~")
}

// Bracketed reports whether the program has asked for pastes to be bracketed.
func (term *Terminal) Bracketed() bool {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.bracketed
}

// Coloured reports whether any style has been received.
func (term *Terminal) Coloured() bool {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.coloured
}

// Escapes counts the escape sequences received.
func (term *Terminal) Escapes() int {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.escapes
}

// Screen returns all rows, without trailing space, and with ‸ before the cursor's cell.
func (term *Terminal) Screen() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	lines := make([]string, len(term.rows))
	for i, cells := range term.rows {
		line := strings.Join(cells, "")
		if i == term.row {
			split := min(term.column, len(cells))
			line = strings.Join(cells[:split], "") + strings.Repeat(" ", term.column-split) + "‸" + strings.Join(cells[split:], "")
		}
		lines[i] = strings.TrimRight(line, " ")
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n")
}

// Await waits until the screen holds the text.
func (term *Terminal) Await(text string) {
	term.t.Helper()
	term.Until(strconv.Quote(text), func(screen string) bool { return strings.Contains(screen, text) })
}

// Until waits for a condition of the screen.
func (term *Terminal) Until(what string, holds func(screen string) bool) {
	term.t.Helper()
	deadline := time.After(Patience)
	for !holds(term.Screen()) {
		select {
		case <-term.changed:
		case <-deadline:
			term.t.Fatalf("waited in vain for %s; the screen is:\n%s", what, term.Screen())
		}
	}
}

func (term *Terminal) read() {
	var pending []byte
	for chunk := make([]byte, 1<<16); ; {
		n, err := term.master.Read(chunk)
		if err != nil {
			return
		}
		pending = append(pending, chunk[:n]...)
		term.mu.Lock()
		for size := 1; size > 0; pending = pending[size:] {
			size = term.interpret(pending)
		}
		term.mu.Unlock()
		select {
		case term.changed <- struct{}{}:
		default:
		}
	}
}

// interpret acts on the first character or sequence of output, and returns its size, or 0 if it is cut short.
func (term *Terminal) interpret(output []byte) int {
	if !utf8.FullRune(output) {
		return 0
	}
	r, size := utf8.DecodeRune(output)
	switch {
	case r == '\x1b':
		for i := 2; i < len(output); i++ {
			if output[i] >= '@' {
				term.control(string(output[1:i]), output[i])
				return i + 1
			}
		}
		return 0
	case r == '\r':
		term.column = 0
	case r == '\n':
		term.lineFeed()
	case r == '\b':
		term.column = max(min(term.column, term.width-1)-1, 0)
	case r == '\t':
		term.column = min(term.column/8*8+8, term.width-1)
	case unicode.IsControl(r), r == utf8.RuneError && size == 1:
		term.unknown = append(term.unknown, string(output[:size]))
	default:
		term.put(string(r))
	}
	return size
}

func (term *Terminal) lineFeed() {
	if term.row++; term.row == len(term.rows) {
		term.rows = append(term.rows, nil)
	}
}

func (term *Terminal) put(character string) {
	width := render.Width(character)
	if term.column+width > term.width {
		term.lineFeed()
		term.column = 0
	}
	cells := term.rows[term.row]
	for len(cells) < term.column+width {
		cells = append(cells, " ")
	}
	copy(cells[term.column:], []string{character, ""}[:width])
	term.rows[term.row], term.column = cells, term.column+width
}

func (term *Terminal) control(parameters string, final byte) {
	term.escapes++
	n, _ := strconv.Atoi(strings.TrimPrefix(parameters, "["))
	switch sequence := parameters + string(final); {
	case parameters[0] != '[':
		term.unknown = append(term.unknown, sequence)
	case final == 'm':
		term.coloured = true
	case final == 'A':
		term.row = max(term.row-max(n, 1), 0)
	case final == 'C':
		term.column = min(term.column+max(n, 1), term.width-1)
	case sequence == "[J", sequence == "[K":
		term.rows[term.row] = term.rows[term.row][:min(term.column, len(term.rows[term.row]))]
		if final == 'J' {
			term.rows = term.rows[:term.row+1]
		}
	case sequence == "[H":
		term.row, term.column = 0, 0
	case sequence == "[2J":
		term.rows = make([][]string, term.row+1)
	case sequence == "[?2004h", sequence == "[?2004l":
		term.bracketed = final == 'h'
	default:
		term.unknown = append(term.unknown, sequence)
	}
}
