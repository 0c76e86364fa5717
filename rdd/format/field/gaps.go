package field

import (
	"fmt"
	"strings"
)

// maxGaps is how many gaps are reported by name.
const maxGaps = 20

// A gap is where a struct inside a slice, map or pointer does not agree with its JSON.
type gap struct {
	within string // the record's field that holds the struct
	name   string // of a key that has no field, or else of a field that is absent
	absent bool
}

// gaps gathers them, for a record type that is Complete.
type gaps struct {
	record string
	// The value being decoded.
	within string
	row    int

	rows map[gap]*[]int // of the batch
}

func (g *gaps) add(name string, absent bool) {
	key := gap{g.within, name, absent}
	if g.rows[key] == nil && len(g.rows) >= maxGaps && !absent {
		key.name = ""
	}
	rows := g.rows[key]
	if rows == nil {
		key.name, rows = strings.Clone(key.name), new([]int)
		g.rows[key] = rows
	}
	if n := len(*rows); n == 0 || (*rows)[n-1] != g.row {
		*rows = append(*rows, g.row)
	}
}

// noteGaps reports the gaps of the batch's records.
func (b *Builder) noteGaps() {
	for key, rows := range b.gaps.rows {
		remark := fmt.Sprintf("%s has no field inside %s for the key %.80q", b.gaps.record, key.within, key.name)
		if key.absent {
			remark = fmt.Sprintf("field %s inside %s is absent, and so zero,", key.name, key.within)
		} else if key.name == "" {
			remark = fmt.Sprintf("%s has no field inside %s for yet other keys", b.gaps.record, key.within)
		}
		for _, row := range *rows {
			if !b.dropped[row] {
				b.report.NoteAt(b.Place(row), remark, 1)
			}
		}
		*rows = (*rows)[:0]
	}
}
