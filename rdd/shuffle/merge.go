package shuffle

import (
	"slices"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
)

// maxFanIn bounds the files that one merge holds open, each with a chunk in memory.
const maxFanIn = 64

// mergeRuns emits the rows of sorted files in order, ties going to the earlier file, and removes the files.
func mergeRuns(runs []*file, schema Schema, key SortKey, emit column.Emit) error {
	for len(runs) > maxFanIn {
		var longer []*file
		for group := range slices.Chunk(runs, maxFanIn) {
			run := newFile(group[0].env, group[0].record)
			if err := mergeRuns(group, schema, key, run.addAll); err != nil {
				return err
			}
			if err := run.finish(); err != nil {
				return err
			}
			longer = append(longer, run)
		}
		runs = longer
	}
	m := &merger{key: key, whole: key.prefixIsWhole(schema), out: schema.NewBatch()}
	for order, run := range runs {
		defer run.remove()
		reader, err := run.open()
		if err != nil {
			return err
		}
		defer reader.close()
		c := &cursor{reader: reader, order: order}
		if err := c.advance(key); err != nil {
			return err
		}
		if c.batch != nil {
			m.heap = append(m.heap, c)
		}
	}
	return m.run(emit)
}

// cursor is the next row of a run.
type cursor struct {
	prefix   uint64
	row      int
	order    int
	batch    *column.Batch // nil at the end
	prefixes []uint64
	reader   *fileReader
}

func (c *cursor) advance(key SortKey) (err error) {
	if c.batch, err = c.reader.next(); c.batch != nil {
		c.prefixes = column.Scratch(c.prefixes, c.batch.Rows)
		key.prefixes(c.prefixes, c.batch.Vectors)
		c.row, c.prefix = 0, c.prefixes[0]
	}
	return err
}

type merger struct {
	key      SortKey
	whole    bool
	heap     []*cursor
	comparer Comparer
	picks    []pick
	out      *column.Batch
}

type pick struct {
	batch *column.Batch
	row   int
}

func (m *merger) before(a, b *cursor) bool {
	if a.prefix != b.prefix {
		return a.prefix < b.prefix
	}
	if !m.whole {
		if order := m.key.compare(&m.comparer, a.batch.Vectors, a.row, b.batch.Vectors, b.row); order != 0 {
			return order < 0
		}
	}
	return a.order < b.order
}

func (m *merger) siftDown(i int) {
	for heap := m.heap; 2*i+1 < len(heap); {
		child := 2*i + 1
		if child+1 < len(heap) && m.before(heap[child+1], heap[child]) {
			child++
		}
		if !m.before(heap[child], heap[i]) {
			return
		}
		heap[i], heap[child], i = heap[child], heap[i], child
	}
}

func (m *merger) run(emit column.Emit) error {
	for i := len(m.heap)/2 - 1; i >= 0; i-- {
		m.siftDown(i)
	}
	for len(m.heap) > 0 {
		c := m.heap[0]
		m.picks = append(m.picks, pick{c.batch, c.row})
		c.row++
		// The picked rows are borrowed, so they go out before their run moves on.
		if c.row == c.batch.Rows || len(m.picks) == column.BatchRows {
			if err := emit(m.gather()); err != nil {
				return err
			}
		}
		if c.row < c.batch.Rows {
			c.prefix = c.prefixes[c.row]
		} else if err := c.advance(m.key); err != nil {
			return err
		} else if c.batch == nil {
			last := len(m.heap) - 1
			m.heap[0], m.heap = m.heap[last], m.heap[:last]
		}
		m.siftDown(0)
	}
	return nil
}

func (m *merger) gather() *column.Batch {
	m.out.Resize(len(m.picks))
	for leaf, v := range m.out.Vectors {
		switch {
		case v.Type.Kind == column.String:
			gatherPicks[string](v, leaf, m.picks)
		case v.Type.Flat && v.Type.Size == unsafe.Sizeof(uint64(0)):
			gatherPicks[uint64](v, leaf, m.picks)
		default:
			for i, p := range m.picks {
				column.Move(v.Type, v.At(i), p.batch.Vectors[leaf].At(p.row), 1)
			}
		}
	}
	m.picks = m.picks[:0]
	return m.out
}

func gatherPicks[T any](out *column.Vector, leaf int, picks []pick) {
	values := column.Values[T](out)
	for i, p := range picks {
		values[i] = *(*T)(p.batch.Vectors[leaf].At(p.row))
	}
}
