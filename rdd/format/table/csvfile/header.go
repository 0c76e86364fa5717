package csvfile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/field"
)

const (
	separators = ",;\t|"
	headRows   = 100 // the header is among these
)

// Dialect is how a file writes its table.
type Dialect struct {
	Separator byte
	// Headings is nil if the table has no header.
	Headings []string

	padded bool // its cells have spaces around them, as its headings do
	width  int
}

// layout is how one file fills one record type.
type layout struct {
	Dialect
	Spelling
	dataStart int    // the offset in the text of the first row after the header
	strays    span   // of the text: rows above the header that look like the table's own
	header    string // a row that is the same is not a record
	named     int    // the columns up to the last that has a heading
	columns   []int  // by field, or -1
	remarks   []string
}

type span struct{ start, end int }

// candidate is a row that may be the header.
type candidate struct {
	row
	separator byte
	columns   []int
	matched   int
	usual     int // 1 if it is as wide as most rows
}

// fit finds the header in the head of a file: the row, under any separator, that names the most fields.
func fit(x *index, head string, b *field.Binding) (*layout, error) {
	var best candidate
	for _, separator := range []byte(separators) {
		if separator != ',' && strings.IndexByte(head, separator) < 0 {
			continue
		}
		rows := split(x, head, separator, true, headRows)
		width, _ := usualWidth(rows)
		for _, r := range rows {
			c := candidate{row: r, separator: separator, columns: b.Assign(r.cells)}
			for _, taken := range c.columns {
				if taken >= 0 {
					c.matched++
				}
			}
			if len(r.cells) == width {
				c.usual = 1
			}
			if cmp.Or(c.matched-best.matched, c.usual-best.usual, filled(c.cells)-filled(best.cells)) > 0 && (c.matched > best.matched || c.betterTie(best)) {
				best = c
			}
			if best.matched == len(b.Fields) && best.usual == 1 && filled(best.cells) > 1 {
				return headed(x, head, best, b), nil
			}
		}
	}
	if best.matched == 0 {
		return headless(x, head, b)
	}
	if 2*best.matched <= len(b.Fields) {
		// It may rather be a record, in which a value happens to be a field's name.
		if header, _ := isHeader(x, best.row, head, best.separator); !header {
			if unheaded, err := headless(x, head, b); err == nil {
				return unheaded, nil
			}
		}
	}
	return headed(x, head, best, b), best.checkPointers(b)
}

// checkPointers refuses columns such as Right.Name that are meant for a pointer to a struct, which would stay nil.
func (c candidate) checkPointers(b *field.Binding) error {
	for _, heading := range c.cells {
		for i := range heading {
			if heading[i] != '.' {
				continue
			}
			m, ok := b.Root.Match(heading[:i])
			if !ok || m.Object != nil || c.columns[m.Field] >= 0 {
				continue
			}
			if f := b.Fields[m.Field]; f.Type.Kind == column.Pointer && f.Type.Elem.Kind == column.Struct {
				return fmt.Errorf("the column %q cannot fill the pointer %s; declare that as a struct whose fields are pointers", heading, f.Name)
			}
		}
	}
	return nil
}

// betterTie reports whether c should displace an earlier candidate that names as many fields: only if that is a title.
func (c candidate) betterTie(earlier candidate) bool {
	return c.usual > earlier.usual || filled(earlier.cells) == 1 && !looksLikeData(c.cells)
}

func headed(x *index, head string, c candidate, b *field.Binding) *layout {
	l := &layout{Dialect: Dialect{Separator: c.separator, padded: c.padded, width: len(c.cells)}, dataStart: c.end + 1, columns: c.columns}
	for i, heading := range c.cells {
		if heading == "" {
			continue
		}
		l.named = i + 1
		if b.Complete && !slices.Contains(c.columns, i) {
			l.remarks = append(l.remarks, fmt.Sprintf("no field takes the column %q", heading))
		}
	}
	if l.width > 1 { // a lone cell may well equal its heading
		l.header = strings.Clone(head[c.start:c.end])
	}
	if nameless := slices.Index(c.cells, ""); b.Complete && nameless >= 0 {
		below := split(x, head[l.dataStart:], c.separator, true, headRows)
		if slices.ContainsFunc(below, func(r row) bool { return nameless < len(r.cells) && r.cells[nameless] != "" }) {
			l.remarks = append(l.remarks, fmt.Sprintf("no field takes column %d, which has no heading,", nameless+1))
		}
	}
	for _, above := range slices.Backward(split(x, head[:c.start], c.separator, true, -1)) {
		if !above.fills(l.width) || !looksLikeData(above.cells) {
			break
		}
		l.strays = span{above.start, c.start}
	}
	return l
}

// headless fits a file in which no row names a field. Its columns fill the fields in order, if that is clearly meant.
func headless(x *index, head string, b *field.Binding) (*layout, error) {
	if separator, first := firstRow(x, head); first.cells != nil {
		if header, _ := isHeader(x, first, head, separator); header || len(first.cells) != len(b.Fields) {
			return nil, fmt.Errorf("no heading names a field of %s; the first row of the table is %s; if that is a record, tag any field `header:\"none\"`, and if not, tag one with its heading, as `csv:\"heading\"`",
				b.Type.Name, QuoteRow(first.cells))
		}
	}
	l, err := inOrder(x, head, b)
	if err == nil && !b.Complete {
		l.remarks = []string{"with no header to go by, columns fill the fields in order"}
	}
	return l, err
}

// inOrder fits a file that has no header: its first columns fill the fields.
func inOrder(x *index, head string, b *field.Binding) (*layout, error) {
	separator, first := firstRow(x, head)
	if first.cells != nil && len(first.cells) < len(b.Fields) {
		return nil, fmt.Errorf("%s has %d fields, but the first row of the table is only %s", b.Type.Name, len(b.Fields), QuoteRow(first.cells))
	}
	width := max(len(first.cells), len(b.Fields))
	l := &layout{Dialect: Dialect{Separator: separator, padded: first.padded, width: width}, named: width}
	for i := range b.Fields {
		l.columns = append(l.columns, i)
	}
	return l, nil
}

// fitMap takes the first row of the table for its header. Headings that repeat are numbered, so that no cell is lost.
func fitMap(x *index, head string, b *field.Binding) (*layout, error) {
	separator, first := firstRow(x, head)
	if first.cells == nil {
		return inOrder(x, head, b)
	}
	l := headed(x, head, candidate{row: first, separator: separator}, b)
	if header, _ := isHeader(x, first, head, separator); !header {
		l.remarks = append(l.remarks, "the first row, "+QuoteRow(first.cells)+", looks like a record but gives the keys")
	}
	taken := map[string]int{}
	for _, heading := range first.cells[:l.named] {
		for taken[heading]++; taken[heading] > 1; taken[heading]++ {
			heading = fmt.Sprintf("%s_%d", heading, taken[heading])
		}
		l.Headings = append(l.Headings, strings.Clone(heading))
	}
	return l, nil
}

// firstRow returns the row with which the table begins, which has no cells if the text is blank.
func firstRow(x *index, head string) (separator byte, first row) {
	if d, first, found := guess(x, head); found {
		return d.Separator, first
	}
	if rows := split(x, head, ',', true, 1); len(rows) > 0 {
		first = rows[0]
	}
	return ',', first
}

// QuoteRow shows the start of a row in a message.
func QuoteRow(cells []string) string {
	const most = 12
	var quoted []string
	for _, cell := range cells[:min(len(cells), most)] {
		quoted = append(quoted, strconv.Quote(cell[:min(len(cell), 40)]))
	}
	if len(cells) > most {
		quoted = append(quoted, "...")
	}
	return strings.Join(quoted, ", ")
}
