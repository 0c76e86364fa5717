package shuffle

import "github.com/gospark/gospark/rdd/column"

// scatter lists the rows of a batch by the bucket that each goes to.
type scatter struct {
	ends []int32
	rows []int32
}

// each calls visit with the rows of each of n buckets that has any.
func (s *scatter) each(buckets []int32, n int, visit func(bucket int, rows []int32) error) error {
	s.ends, s.rows = column.Scratch(s.ends, n), column.Scratch(s.rows, len(buckets))
	ends, rows := s.ends, s.rows
	clear(ends)
	for _, bucket := range buckets {
		ends[bucket]++
	}
	startsFromCounts(ends)
	for row, bucket := range buckets {
		rows[ends[bucket]] = int32(row)
		ends[bucket]++
	}
	start := int32(0)
	for bucket, end := range ends {
		if end > start {
			if err := visit(bucket, rows[start:end]); err != nil {
				return err
			}
		}
		start = end
	}
	return nil
}

// startsFromCounts replaces each count with the sum of those before it.
func startsFromCounts(counts []int32) {
	var start int32
	for i, n := range counts {
		counts[i] = start
		start += n
	}
}

// groupByID puts values in the order of their ids, stably. next has where each id's go, and then where they end.
func groupByID[T any](grouped, values []T, ids, next []int32) {
	for i, id := range ids {
		grouped[next[id]] = values[i]
		next[id]++
	}
}

// span returns where the values of an id lie after groupByID.
func span(ends []int32, id int) (start, end int) {
	if id > 0 {
		start = int(ends[id-1])
	}
	return start, int(ends[id])
}
