package csvfile

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gospark/gospark/rdd/source"
)

// longestTotals bounds the line that is looked at as a row of totals.
const longestTotals = 16 << 10

// isTotalsLabel reports whether text is what a spreadsheet writes beside its sums.
func isTotalsLabel(text string) bool {
	text = strings.Trim(text, `": `)
	labels := []string{"total", "totals", "grand total", "sum", "summe", "gesamt", "totaal", "totale", "合計", "合计", "итого"}
	return slices.ContainsFunc(labels, func(label string) bool { return strings.EqualFold(label, text) })
}

// totalsLabel returns the column of a row's first filled cell if that is the label of totals, or else -1.
func totalsLabel(cells []string) int {
	if c := slices.IndexFunc(cells, func(cell string) bool { return cell != "" }); c >= 0 && isTotalsLabel(cells[c]) {
		return c
	}
	return -1
}

// labelledLast returns where the last line of text that is not blank starts, if it is labelled as totals, or else -1.
func labelledLast(text string, separator byte) int {
	blank := " \t\r\n" + string(rune(separator))
	text = strings.TrimRight(text, blank)
	from := max(len(text)-longestTotals, 0)
	start := from + strings.LastIndexAny(text[from:], "\r\n") + 1
	if label, _, _ := strings.Cut(strings.TrimLeft(text[start:], blank+`"`), string(rune(separator))); !isTotalsLabel(label) {
		return -1
	}
	return start
}

// isTotals reports whether a file's labelled last line totals the rows above it. The label alone may be
// a name, so the figures decide, at the cost of reading the file once more.
func (in *input) isTotals(ctx context.Context, file *source.File, last string) (bool, error) {
	in.totals.Lock()
	defer in.totals.Unlock()
	if in.totals.known {
		return in.totals.addUp, nil
	}
	parsed := split(new(index), last, in.layout.Separator, true, 1)
	if len(parsed) == 0 || totalsLabel(parsed[0].cells) < 0 {
		return false, nil
	}
	sums := newLedger(parsed[0].cells)
	if err := in.layout.eachRow(ctx, file, sums.add); err != nil {
		return false, err
	}
	in.totals.known, in.totals.addUp = true, sums.addsUp()
	return in.totals.addUp, nil
}

// eachRow shows visit the cells of every row below the header. They are borrowed.
func (l *layout) eachRow(ctx context.Context, file *source.File, visit func(cells []string)) error {
	stream, err := file.Stream(ctx, 0, math.MaxInt64, nil)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	x := new(index)
	_, err = io.CopyN(io.Discard, stream, int64(l.dataStart))
	for err == nil && text.Len() <= source.MaxRecord {
		if _, err = io.CopyN(&text, stream, int64(max(readSize, text.Len()))); errors.Is(err, io.EOF) {
			text.WriteByte('\n')
		}
		for _, r := range split(x, view(text.Bytes()), l.Separator, true, -1) {
			visit(r.cells)
		}
		if rows := len(x.rowEnds); rows > 0 {
			text.Next(int(x.cellEnds[x.rowEnds[rows-1]-1]) + 1)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return errors.Join(err, stream.Close())
}

// A ledger adds up the columns in which a row labelled as totals has a figure.
type ledger struct {
	label           int // its column
	totals          []string
	figures         []figure
	labelled, other int // rows
}

// figure is a cell of the totals and the sum of its column, both read with one decimal mark.
type figure struct {
	column     int
	mark       rune
	total, sum float64
}

func newLedger(totals []string) *ledger {
	l := &ledger{label: totalsLabel(totals), totals: totals}
	for c, cell := range totals {
		for _, mark := range ".," {
			if total := amount(cell, mark); total != 0 {
				l.figures = append(l.figures, figure{column: c, mark: mark, total: total})
			}
		}
	}
	return l
}

func (l *ledger) add(cells []string) {
	if l.label < len(cells) && cells[l.label] == l.totals[l.label] {
		l.labelled++
		return
	}
	l.other++
	for i, f := range l.figures {
		if f.column < len(cells) {
			l.figures[i].sum += amount(cells[f.column], f.mark)
		}
	}
}

// addsUp reports whether just one row has the label, and one of its figures is the sum of the others.
func (l *ledger) addsUp() bool {
	const rounding = 0.001 // a sheet adds up its values before it rounds them
	return l.labelled == 1 && l.other >= 2 && slices.ContainsFunc(l.figures, func(f figure) bool {
		return math.Abs(f.total-f.sum) <= rounding*math.Abs(f.sum)
	})
}

// amount reads a number with a decimal mark, passing over its grouping, currency or unit. What is no number is 0.
func amount(cell string, mark rune) float64 {
	x, _ := strconv.ParseFloat(strings.Map(func(r rune) rune {
		switch {
		case r == mark:
			return '.'
		case r == '-', '0' <= r && r <= '9':
			return r
		}
		return -1
	}, cell), 64)
	return x
}
