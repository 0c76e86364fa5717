package shuffle

import "github.com/gospark/gospark/rdd/column"

// codeIDs lets an index look up each combination of dictionary entries once, and then only translate codes.
type codeIDs struct {
	dictionaries []*column.Dictionary // by leaf, of the codes in known
	known        []int32              // by code: an id, absent or unseenCode
	combined     []uint16
	ids          []int32
	rows         []int32 // the first row of each code that is new in this batch
	key          []*column.Vector
	entries      []int32
}

const (
	unseenCode = -2
	// maxCombinations bounds the codes of a key of several leaves, since each new dictionary makes them all unseen.
	maxCombinations = 1 << 14
)

// codesOf returns one code for each row, or nil unless all the key's leaves have dictionaries that are small enough.
func (c *codeIDs) codesOf(key []*column.Vector, rows int) []uint16 {
	combinations, same := 1, len(c.dictionaries) == len(key)
	for leaf, v := range key {
		if v.Dictionary == nil {
			return nil
		}
		if combinations *= v.Dictionary.Entries.Len(); leaf > 0 && combinations > maxCombinations {
			return nil
		}
		same = same && c.dictionaries[leaf] == v.Dictionary
	}
	if len(key) == 0 {
		return nil
	}
	if !same {
		c.dictionaries, c.known = c.dictionaries[:0], column.Scratch(c.known, combinations)
		for _, v := range key {
			c.dictionaries = append(c.dictionaries, v.Dictionary)
		}
		for i := range c.known {
			c.known[i] = unseenCode
		}
	}
	codes := key[0].Codes[:rows]
	for _, v := range key[1:] {
		c.combined = column.Scratch(c.combined, rows)
		combined, next, entries := c.combined[:len(codes)], v.Codes[:len(codes)], uint16(v.Dictionary.Entries.Len())
		for i, code := range codes {
			combined[i] = code*entries + next[i]
		}
		codes = combined
	}
	return codes
}

func (x *index) lookUpCodes(key []*column.Vector, codes []uint16, insert bool) (ids, fresh []int32) {
	c := &x.codes
	c.ids = column.Scratch(c.ids, len(codes))
	if translate(c.ids, codes, c.known) {
		return c.ids, nil
	}
	// This marks unseen codes as absent, which lists each once, with no branch.
	c.rows = column.Scratch(c.rows, len(codes))
	rows, known, n := c.rows, c.known, 0
	for row, code := range codes {
		unseen := int32(uint32(known[code]+1) >> 31)
		rows[n] = int32(row)
		known[code] += unseen
		n += int(unseen)
	}
	if rows = rows[:n]; n == 0 {
		return c.ids, nil
	}
	if c.key == nil {
		c.key = x.schema.NewBatch().Vectors
	}
	c.entries = column.Scratch(c.entries, n)
	for leaf, v := range key {
		for i, row := range rows {
			c.entries[i] = int32(v.Codes[row])
		}
		c.key[leaf].Gather(v.Dictionary.Entries, c.entries)
	}
	ids, fresh = x.lookUpHashes(c.key, x.hasher.Hash(c.key, n), insert)
	for i, row := range rows {
		known[codes[row]] = ids[i]
	}
	for i, first := range fresh {
		fresh[i] = rows[first]
	}
	translate(c.ids, codes, known)
	return c.ids, fresh
}

// translate sets ids[i] to known[codes[i]], and reports whether none of them is negative.
func translate(ids []int32, codes []uint16, known []int32) bool {
	var all int32
	for ; len(codes) >= 4 && len(ids) >= 4; ids, codes = ids[4:], codes[4:] {
		a, b, c, d := known[codes[0]], known[codes[1]], known[codes[2]], known[codes[3]]
		ids[0], ids[1], ids[2], ids[3] = a, b, c, d
		all |= a | b | c | d
	}
	for i, code := range codes {
		ids[i] = known[code]
		all |= ids[i]
	}
	return all >= 0
}
