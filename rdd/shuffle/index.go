package shuffle

import (
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/scan"
)

// index numbers distinct keys from 0, in the order in which they first appear.
//
// It probes on whole 64-bit hashes, a batch at a time, and only then compares the
// keys, a leaf at a time. Should two keys ever share a hash, it undoes the batch and
// from then on goes row by row, giving the later key the next hash of a sequence.
type index struct {
	account *account
	schema  Schema
	keys    []keyStore
	len     int
	slots   array[slot]
	// exact is true if equal hashes mean equal keys.
	exact    bool
	collided bool

	hasher   Hasher
	comparer Comparer
	ids      []int32
	fresh    []int32
	misses   []int32
	held     *column.Batch
	codes    codeIDs
}

type slot struct {
	hash uint64
	next int32 // the key's id plus one; 0 in an empty slot
}

const (
	absent   = -1
	maxSlots = 1 << 29
)

func newIndex(a *account, schema Schema) *index {
	x := &index{account: a, schema: schema, held: schema.NewBatch()}
	x.exact = len(schema) == 0 || len(schema) == 1 && isWord(schema[0].Kind)
	for _, t := range schema {
		x.keys = append(x.keys, newKeyStore(a, t))
	}
	return x
}

// reader returns an index that finds the same keys from another goroutine.
func (x *index) reader(a *account) *index {
	return &index{
		account: a, schema: x.schema, keys: x.keys, len: x.len, slots: x.slots,
		exact: x.exact, collided: x.collided, held: x.schema.NewBatch(),
	}
}

// reserve makes room for n keys in all.
func (x *index) reserve(n int) bool {
	for _, store := range x.keys {
		if !store.reserve(n) {
			return false
		}
	}
	if 2*n <= len(x.slots.items) && x.slots.items != nil {
		return true
	}
	var grown array[slot]
	if 2*n > maxSlots || !grown.reserve(x.account, max(64, 2*n)) {
		return false
	}
	slots := grown.extend(cap(grown.items))
	clear(slots)
	mask := uint64(len(slots) - 1)
	// Packing first spares a branch on each slot that nothing could predict.
	old, used := x.slots.items, 0
	for _, s := range old {
		old[used] = s
		used += int(uint32(-s.next) >> 31)
	}
	for _, s := range old[:used] {
		at := s.hash & mask
		for slots[at].next != 0 {
			at = (at + 1) & mask
		}
		slots[at] = s
	}
	x.slots.free(x.account)
	x.slots = grown
	return true
}

// truncate forgets the keys from id n on. They must have come since the slots last grew.
func (x *index) truncate(n int) {
	if n == 0 {
		clear(x.slots.items)
	} else {
		for i, s := range x.slots.items {
			if int(s.next) > n {
				x.slots.items[i] = slot{}
			}
		}
	}
	for _, store := range x.keys {
		store.truncate(n)
	}
	x.len, x.codes.dictionaries = n, nil
}

// add returns the id of each row's key, and the rows that brought new keys. Room for
// as many new keys as rows must be reserved. The results last until the next call.
func (x *index) add(key []*column.Vector, rows int) (ids, fresh []int32) {
	return x.lookUp(key, rows, true)
}

// find returns the id of each row's key, or absent. No key may be added afterwards.
func (x *index) find(key []*column.Vector, rows int) []int32 {
	if x.len == 0 {
		x.ids = column.Scratch(x.ids, rows)
		for i := range x.ids {
			x.ids[i] = absent
		}
		return x.ids
	}
	ids, _ := x.lookUp(key, rows, false)
	return ids
}

func (x *index) lookUp(key []*column.Vector, rows int, insert bool) (ids, fresh []int32) {
	if codes := x.codes.codesOf(key, rows); codes != nil {
		return x.lookUpCodes(key, codes, insert)
	}
	return x.lookUpHashes(key, x.hasher.Hash(key, rows), insert)
}

func (x *index) lookUpHashes(key []*column.Vector, hashes []uint64, insert bool) (ids, fresh []int32) {
	x.ids, x.fresh = column.Scratch(x.ids, len(hashes)), column.Scratch(x.fresh, len(hashes))[:0]
	if !x.collided {
		before := x.len
		x.probe(hashes, insert)
		for leaf, store := range x.keys {
			if len(x.fresh) > 0 {
				store.append(key[leaf], x.fresh)
			}
			if !x.exact && len(x.fresh) < len(hashes) && !store.matches(&x.comparer, key[leaf], x.ids) {
				x.collided = true
			}
		}
		if !x.collided {
			return x.ids, x.fresh
		}
		if insert {
			x.truncate(before)
		}
		x.fresh = x.fresh[:0]
	}
	for row, hash := range hashes {
		x.ids[row] = x.lookUpRow(key, row, hash, insert)
	}
	return x.ids, x.fresh
}

// findAtHome sets the id of each hash that is in its first slot, and makes the others absent. It
// has no branch and no store that depends on a slot, so the processor overlaps the cache misses.
//
//go:noinline
func findAtHome(ids []int32, hashes []uint64, slots []slot) {
	first, mask := unsafe.Pointer(&slots[0]), uint64(len(slots)-1)
	ids = ids[:len(hashes)]
	for i, hash := range hashes {
		s := (*slot)(unsafe.Add(first, hash&mask*uint64(unsafe.Sizeof(slot{}))))
		next := s.next
		if s.hash != hash {
			next = 0
		}
		ids[i] = next - 1
	}
}

// listAbsent returns the rows whose ids are negative, in rows.
//
//go:noinline
func listAbsent(rows, ids []int32) []int32 {
	n := 0
	for row, id := range ids {
		rows[n] = int32(row)
		n += int(uint32(id) >> 31)
	}
	return rows[:n]
}

// probe gives each hash an id. Only those that findAtHome missed take a branch, on slots that are by then in cache.
func (x *index) probe(hashes []uint64, insert bool) {
	slots, ids := x.slots.items, x.ids
	mask := uint64(len(slots) - 1)
	prefetchSlots(slots, hashes)
	findAtHome(ids, hashes, slots)
	x.misses = listAbsent(column.Scratch(x.misses, len(hashes)), ids)
	fresh, next := x.fresh, int32(x.len)
	for _, row := range x.misses {
		hash := hashes[row]
		at := hash & mask
		for slots[at].next != 0 && slots[at].hash != hash {
			at = (at + 1) & mask
		}
		s := &slots[at]
		if s.next == 0 && insert {
			next++
			*s = slot{hash, next}
			fresh = append(fresh, row)
		}
		ids[row] = s.next - 1
	}
	x.fresh, x.len = fresh, int(next)
}

func (x *index) lookUpRow(key []*column.Vector, row int, hash uint64, insert bool) int32 {
	slots := x.slots.items
	mask := uint64(len(slots) - 1)
	for at := hash & mask; ; {
		switch s := &slots[at]; {
		case s.next == 0:
			if insert {
				x.len++
				*s = slot{hash, int32(x.len)}
				x.fresh = append(x.fresh, int32(row))
				for leaf, store := range x.keys {
					store.append(key[leaf], x.fresh[len(x.fresh)-1:])
				}
			}
			return s.next - 1
		case s.hash != hash:
			at = (at + 1) & mask
		default:
			x.gather(x.held.Vectors, []int32{s.next - 1})
			if x.comparer.Rows(x.held.Vectors, 0, key, row) == 0 {
				return s.next - 1
			}
			hash = scan.Scramble(hash + scan.Golden)
			at = hash & mask
		}
	}
}

// gather makes the first vectors of out the keys with the given ids.
func (x *index) gather(out []*column.Vector, ids []int32) {
	for leaf, store := range x.keys {
		store.gather(out[leaf], ids)
	}
}
