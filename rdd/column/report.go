package column

import (
	"strings"
	"sync/atomic"
)

// KeptRejects is how many rejects of one partition a Report keeps to show.
const KeptRejects = 100

// keptTextBytes bounds the text and the reason of a kept reject, since a line may be megabytes long.
const keptTextBytes = 4096

// Report is what a source or a parser has to say about one partition, beside its records.
// What goes in it must not depend on which leaves were asked for. The zero Report is ready for use.
type Report struct {
	// Rejected counts the lines set aside, and Rejects holds the first of the records that they make.
	Rejected int
	Rejects  []Reject
	// RejectedFrom names the files that the rejects came from, and KeptFrom those of a parser's records.
	RejectedFrom, KeptFrom FileNames
	// OnReject, if set, sees every reject. Its text is borrowed.
	OnReject func(Reject)
	// Fields counts, by field name, the records that gave the field a value and those that did not.
	Fields map[string]FieldCount
	// Notes counts the records to which each remark applies.
	Notes map[string]int
	// FirstNoted has the first line to which a remark applies, if it is about particular lines.
	FirstNoted map[string]Place
	// Progress, if set, is the job's running count of the bytes read from source files.
	Progress *atomic.Int64
}

// Reject is a line that was set aside.
type Reject struct {
	Place        Place
	Text, Reason string
	// Lines is more than 1 for a record of several lines.
	Lines int
}

// FileNames lists files in the order that they were met. An empty name stands for rows of unknown origin.
type FileNames []string

func (f *FileNames) add(piece Piece) {
	name := ""
	if piece != nil {
		name = piece.File()
	}
	if len(*f) == 0 || (*f)[len(*f)-1] != name {
		*f = append(*f, name)
	}
}

// AddBatch adds the files that b's rows came from.
func (f *FileNames) AddBatch(b *Batch) {
	if b.Rows == 0 {
		return
	}
	last := b.Place(b.Rows - 1).Piece
	for row := 0; b.Place(row).Piece != last; row++ {
		f.add(b.Place(row).Piece)
	}
	f.add(last)
}

// FieldCount says how often a field of the records had a value.
type FieldCount struct {
	Present, Absent int
	// Skews is true for a number or time that is not a pointer: when absent, its zero skews a mean.
	Skews bool
}

// Reject sets a line aside. The text may be borrowed.
func (r *Report) Reject(place Place, text, reason string) {
	lines := 1 + strings.Count(strings.TrimSpace(text), "\n")
	r.Rejected += lines
	r.RejectedFrom.add(place.Piece)
	if r.OnReject != nil {
		r.OnReject(Reject{place, text, reason, lines})
	}
	if len(r.Rejects) < KeptRejects {
		r.Rejects = append(r.Rejects, Reject{place, excerpt(text), excerpt(reason), lines})
	}
}

func excerpt(text string) string { return strings.Clone(text[:min(len(text), keptTextBytes)]) }

// CountField adds to a field's counts. Call it for a batch or a partition, not for a row.
func (r *Report) CountField(name string, c FieldCount) {
	if r.Fields == nil {
		r.Fields = map[string]FieldCount{}
	}
	old := r.Fields[name]
	r.Fields[name] = FieldCount{old.Present + c.Present, old.Absent + c.Absent, c.Skews}
}

// Note says that a remark applies to n more records. The job prints "<remark> in N records".
func (r *Report) Note(remark string, n int) {
	if r.Notes == nil {
		r.Notes = map[string]int{}
	}
	r.Notes[strings.Clone(remark)] += n
}

// NoteAt is Note for records of which the first is at a known place.
func (r *Report) NoteAt(first Place, remark string, n int) {
	r.Note(remark, n)
	if _, known := r.FirstNoted[remark]; known || first.Piece == nil {
		return
	}
	if r.FirstNoted == nil {
		r.FirstNoted = map[string]Place{}
	}
	r.FirstNoted[strings.Clone(remark)] = first
}

// Read says that n more bytes of source files were read, as they are stored.
func (r *Report) Read(n int64) {
	if r.Progress != nil {
		r.Progress.Add(n)
	}
}
