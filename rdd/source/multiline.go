package source

import (
	"fmt"
	"math"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/pattern"
)

// joiner joins lines into the records whose first lines an extent owns. It is their column.Origin.
type joiner struct {
	extent *Extent
	start  *pattern.Matcher
	batch  *column.Batch
	emit   column.Emit

	text    []byte // the finished records, then the open one, each line followed by LF
	begins  []recordStart
	records []string
	matches []int32
}

type recordStart struct{ offset, line int }

func (j *joiner) Place(row int) column.Place {
	return column.Place{Piece: j.extent, Line: j.begins[row].line}
}

func (j *joiner) run(r *lineReader) error {
	ownsFileStart, overrun := r.atFileStart, false
	for {
		lines, text, err := r.next()
		if err != nil {
			return err
		}
		if len(lines) == 0 {
			if overrun || len(j.begins) == 0 {
				return j.flush(len(j.begins))
			}
			r.to, overrun = math.MaxInt64, true // the open record may run on into later extents
			continue
		}
		j.matches = j.start.Select(j.matches[:0], lines, text)
		matches, first := j.matches, r.count-len(lines)
		for i, line := range lines {
			matched := len(matches) > 0 && int(matches[0]) == i
			if matched && overrun {
				return j.flush(len(j.begins))
			} else if matched {
				matches = matches[1:]
			}
			if matched || ownsFileStart && first+i == 0 {
				j.begins = append(j.begins, recordStart{len(j.text), first + i})
			} else if len(j.begins) == 0 {
				continue // the end of a record that an earlier extent owns
			}
			if open := len(j.begins) - 1; len(j.text)-j.begins[open].offset+len(line) > MaxRecord {
				return fmt.Errorf("%v: the record that starts here is longer than the limit of %d MiB; does the pattern match the first line of each?",
					j.Place(open), MaxRecord>>20)
			}
			j.text = append(append(j.text, line...), '\n')
		}
		if err := j.flush(len(j.begins) - 1); err != nil {
			return err
		}
	}
}

// flush emits the first n records, and keeps any that is open.
func (j *joiner) flush(n int) error {
	if n <= 0 {
		return nil
	}
	end := 0
	j.records = j.records[:0]
	for i, begin := range j.begins[:n] {
		if end = len(j.text); i+1 < len(j.begins) {
			end = j.begins[i+1].offset
		}
		j.records = append(j.records, view(j.text[begin.offset:end-1]))
	}
	j.batch.Rows, j.batch.Origin = n, j
	wrapText(j.batch.Vectors[0], j.records, view(j.text[:end]))
	err := j.emit(j.batch)
	j.text, j.begins = append(j.text[:0], j.text[end:]...), append(j.begins[:0], j.begins[n:]...)
	if len(j.begins) > 0 {
		j.begins[0].offset = 0
	}
	return err
}
