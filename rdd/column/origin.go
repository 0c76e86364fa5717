package column

import (
	"fmt"
	"time"
)

// Piece is a run of consecutive lines of one file. It outlives the task that read it.
type Piece interface {
	// File is the file's name, as the user would write it.
	File() string
	// FirstLine is the number of the piece's first line in its file, counting from 1, or
	// 0 if that cannot be told. It may have to read all that comes before the piece.
	FirstLine() int
	// Modified is when the file was last written, as of its first read.
	Modified() time.Time
}

// Place is one line of a file. The zero Place is nowhere.
type Place struct {
	Piece Piece
	Line  int // counts from 0 at the start of the piece
}

// Position returns the place's file and line number; either may be unknown, and zero.
func (p Place) Position() (file string, line int) {
	if p.Piece == nil {
		return "", 0
	}
	if first := p.Piece.FirstLine(); first > 0 {
		line = first + p.Line
	}
	return p.Piece.File(), line
}

func (p Place) String() string {
	file, line := p.Position()
	if line == 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}

// Origin tells where the rows of a batch came from. It dies with its batch.
type Origin interface {
	Place(row int) Place
}

// Place returns where a row came from.
func (b *Batch) Place(row int) Place {
	if b.Origin == nil {
		return Place{}
	}
	return b.Origin.Place(row)
}

// Lines is the Origin of rows that are consecutive lines of a piece, from line First on.
type Lines struct {
	Piece Piece
	First int
}

// Place returns the line that is row lines after the first.
func (l *Lines) Place(row int) Place { return Place{l.Piece, l.First + row} }

// Pick returns the Origin of a batch whose row i came from row rows[i] of a batch with the given origin.
func Pick(from Origin, rows []int32) Origin {
	if from == nil {
		return nil
	}
	return picked{from, rows}
}

type picked struct {
	from Origin
	rows []int32
}

func (p picked) Place(row int) Place { return p.from.Place(int(p.rows[row])) }

type shifted struct {
	from Origin
	by   int
}

func (s shifted) Place(row int) Place { return s.from.Place(row + s.by) }
