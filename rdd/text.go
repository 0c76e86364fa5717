package rdd

import (
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/logtext"
	"github.com/gospark/gospark/rdd/pattern"
)

// textLeaves returns the mask of the leaves that are strings or pointers to them.
func textLeaves(t *column.Type) (column.Mask, error) {
	mask := column.None(t)
	for i, leaf := range t.Leaves {
		mask[i] = leaf.Type.Kind == column.String || leaf.Type.Kind == column.Pointer && leaf.Type.Elem.Kind == column.String
	}
	if !slices.Contains(mask, true) {
		return nil, fmt.Errorf("it needs strings, or records with string fields, and these are of type %s: use Filter or Map", t.Name)
	}
	return mask, nil
}

// Grep returns the records of which some string matches a regular expression or, if inverted, none does.
func (d *Dataset) Grep(expr string, inverted bool) (*Dataset, error) {
	leaves, err := textLeaves(d.Type)
	if err != nil {
		return nil, err
	}
	compiled, err := pattern.Compile(expr)
	if err != nil {
		return nil, err
	}
	return d.choose("Grep", func(*Task) (column.Mask, selector) {
		var searches []*search
		for leaf, isText := range leaves {
			if isText {
				searches = append(searches, &search{leaf: leaf, matcher: compiled.Matcher()})
			}
		}
		var matched []bool
		var rows []int32
		return leaves, func(b *column.Batch) ([]int32, error) {
			if len(searches) == 1 && !inverted {
				return searches[0].run(b), nil
			}
			matched = append(matched[:0], make([]bool, b.Rows)...)
			for _, s := range searches {
				for _, row := range s.run(b) {
					matched[row] = true
				}
			}
			rows = rows[:0]
			for row, found := range matched {
				if found != inverted {
					rows = append(rows, int32(row))
				}
			}
			return rows, nil
		}
	}), nil
}

// search finds the rows of one leaf that match.
type search struct {
	leaf    int
	matcher *pattern.Matcher
	rows    []int32
	// matches says which entries of dictionary match.
	dictionary *column.Dictionary
	matches    []bool
}

func (s *search) run(b *column.Batch) []int32 {
	v := b.Vectors[s.leaf]
	s.rows = s.rows[:0]
	switch {
	case v.Type.Kind == column.Pointer:
		for row, text := range column.Values[*string](v) {
			if text != nil && s.matcher.Match(*text) {
				s.rows = append(s.rows, int32(row))
			}
		}
	case v.Dictionary != nil:
		if entries := v.Dictionary.Entries; v.Dictionary != s.dictionary {
			s.dictionary, s.matches = v.Dictionary, append(s.matches[:0], make([]bool, entries.Len())...)
			for _, entry := range s.matcher.Select(s.rows, column.Values[string](entries), entries.Text) {
				s.matches[entry] = true
			}
		}
		for row, code := range v.Codes {
			if s.matches[code] {
				s.rows = append(s.rows, int32(row))
			}
		}
	default:
		s.rows = s.matcher.Select(s.rows, column.Values[string](v), v.Text)
	}
	return s.rows
}

// StripANSI returns the records without the terminal escape sequences in their strings.
func (d *Dataset) StripANSI() (*Dataset, error) {
	leaves, err := textLeaves(d.Type)
	if err != nil {
		return nil, err
	}
	stripped := d.derive("StripANSI", d.Type, func(t *Task, need column.Mask, emit column.Emit) error {
		own := column.NewBatch(d.Type, need)
		var out column.Batch
		var text []byte
		strip := func(s string) string {
			if !strings.Contains(s, "\x1b") {
				return s
			}
			start := len(text)
			text = logtext.AppendStripANSI(text, s)
			return unsafe.String(unsafe.SliceData(text[start:]), len(text)-start)
		}
		return t.Read(d, t.Partition, need, func(in *column.Batch) error {
			out, text = column.Batch{Rows: in.Rows, Vectors: append(out.Vectors[:0], in.Vectors...), Origin: in.Origin}, text[:0]
			for i, v := range in.Vectors {
				if !need[i] || !leaves[i] || v.Text != "" && !strings.Contains(v.Text, "\x1b") {
					continue
				}
				out.Vectors[i] = own.Vectors[i]
				if v.Type.Kind == column.String {
					mapRows(own.Vectors[i], v, strip)
					continue
				}
				mapRows(own.Vectors[i], v, func(s *string) *string {
					if s == nil {
						return nil
					}
					return new(strip(*s))
				})
			}
			return emit(&out)
		})
	})
	stripped.Bytes = d.Bytes
	return stripped, nil
}

func mapRows[T any](out, in *column.Vector, f func(T) T) {
	results := column.Resize[T](out, in.Len())
	for i, value := range column.Values[T](in) {
		results[i] = f(value)
	}
}
