package source

import (
	"math"
)

const (
	mostPartitions = 100_000 // of one source; a smaller split size is raised to fit
	inflation      = 8       // how much more work a compressed byte is taken to be than a plain one
	openCost       = 4096    // the bytes that could be read in the time that opening a file takes
	pipePartitions = 32
	pipeGrowth     = 1.4 // a pipe's length is unknown, so each of its partitions is this much longer than the last
)

// weight is the work of reading the file, in plain bytes.
func (f *File) weight() int64 {
	if f.stored.compression != nil {
		return f.size * inflation
	}
	return f.size
}

func (f *Files) splitSize(files []*File) int64 {
	var total int64
	for _, file := range files {
		total += file.weight()
	}
	if chosen := f.opener.config.SplitSize; chosen > 0 {
		return max(chosen, total/mostPartitions+1)
	}
	total += openCost * int64(len(files)-1)
	return max(min(total/32+1, 64<<20), 4<<20, total/mostPartitions+1)
}

// share cuts files into extents, and packs those into partitions of about split bytes.
func (f *Files) share(files []*File, split int64) [][]*Extent {
	var partitions [][]*Extent
	var room int64
	add := func(e *Extent, weight int64) *Extent {
		if weight > room || len(partitions) == 0 {
			partitions, room = append(partitions, nil), split
		}
		partitions[len(partitions)-1] = append(partitions[len(partitions)-1], e)
		room -= weight + openCost
		return e
	}
	for _, file := range files {
		var last *Extent
		switch {
		case !f.splittable || file.stored.compression != nil || file.stored.charset != nil:
			add(&Extent{file: file, To: math.MaxInt64}, file.weight())
		case file.spool != nil:
			from, length := int64(0), float64(min(split, 2<<20))
			for range pipePartitions {
				last = add(&Extent{file: file, From: from, To: from + int64(length), previous: last}, split+1)
				from, length = last.To, length*pipeGrowth
			}
			last.To = math.MaxInt64
		default:
			for from := int64(0); from < file.size || last == nil; from = last.To {
				length := min(split, file.size-from)
				last = add(&Extent{file: file, From: from, To: from + length, previous: last}, length)
			}
		}
	}
	return partitions
}
