package column

import "reflect"

// Pieces returns the pieces of files that the chunk's origins name.
func (r *Refs) Pieces() []Piece { return r.pieces }

// NewRefs puts together the references of a chunk that another process encoded.
func NewRefs(values []reflect.Value, pieces []Piece) *Refs {
	return &Refs{Values: values, pieces: pieces}
}
