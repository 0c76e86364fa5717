package shuffle

import (
	"slices"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/scan"
)

// fanOut is the number of parts that keys are hashed to. One more part takes the heaviest
// key alone, so that it is not written again and again, and so that every split makes progress.
const fanOut = 16

// split holds the inputs of an operator as files, by part and input.
type split struct {
	*operator
	depth     int
	files     [fanOut + 1][]*file
	heavy     *column.Buffer
	heavyHash uint64
	next      int64 // the number of the next row, at depth 0

	hasher   Hasher
	comparer Comparer
	scatter  scatter
	parts    []int32
	numbered column.Batch
	numbers  *column.Vector
}

func (op *operator) newSplit(keys *keyTable, heaviest int32, depth int) *split {
	s := &split{operator: op, depth: depth, next: int64(keys.len), numbers: column.NewVector(column.TypeFor[int64]())}
	key := op.key.Type()
	s.heavy = column.NewBuffer(key, column.All(key))
	keys.fillKeys(keys.held, []int32{heaviest}, false)
	s.heavy.Append(keys.held, nil)
	s.heavyHash = s.hasher.Hash(s.heavy.Vectors, 1)[0]
	for _, schema := range op.inputs {
		record := schema.numbered().Type()
		for part := range s.files {
			s.files[part] = append(s.files[part], newFile(op.env, record))
		}
	}
	return s
}

// add takes a batch that the table had no room for.
func (s *split) add(input int, b *column.Batch) error {
	if s.depth > 0 {
		return s.write(input, b)
	}
	numbers := column.Resize[int64](s.numbers, b.Rows)
	for i := range numbers {
		numbers[i] = s.next + int64(i)
	}
	s.next += int64(b.Rows)
	s.numbered.Rows, s.numbered.Vectors = b.Rows, append(append(s.numbered.Vectors[:0], b.Vectors...), s.numbers)
	return s.write(input, &s.numbered)
}

func (s *split) write(input int, b *column.Batch) error {
	key := b.Vectors[:len(s.key)]
	s.parts = column.Scratch(s.parts, b.Rows)
	for i, hash := range s.hasher.Hash(key, b.Rows) {
		s.parts[i] = int32(partitionOf(scan.Scramble(hash+uint64(s.depth+1)*scan.Golden), fanOut))
		if hash == s.heavyHash && s.comparer.Rows(key, i, s.heavy.Vectors, 0) == 0 {
			s.parts[i] = fanOut
		}
	}
	return s.scatter.each(s.parts, len(s.files), func(part int, rows []int32) error {
		return s.files[part][input].add(b, rows)
	})
}

// solve answers each part on its own, and merges the answers by number.
func (s *split) solve(emit column.Emit) error {
	for _, f := range slices.Concat(s.files[:]...) {
		if err := f.finish(); err != nil {
			return err
		}
	}
	output := s.output.numbered()
	record := output.Type()
	var answers []*file
	for part, files := range s.files {
		var inputs []Input
		for _, f := range files {
			inputs = append(inputs, f.scan)
		}
		answer := newFile(s.env, record)
		if err := s.operator.solve(inputs, s.depth+1, part == fanOut, answer.addAll); err != nil {
			return err
		}
		if err := answer.finish(); err != nil {
			return err
		}
		for _, f := range files {
			f.remove()
		}
		answers = append(answers, answer)
	}
	var plain column.Batch
	return mergeRuns(answers, output, SortKey{{Leaf: len(s.output)}}, func(b *column.Batch) error {
		if s.depth > 0 {
			return emit(b)
		}
		plain.Rows, plain.Vectors = b.Rows, b.Vectors[:len(s.output)]
		return emit(&plain)
	})
}
