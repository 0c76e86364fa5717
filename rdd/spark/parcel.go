package spark

import (
	"errors"
	"time"

	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/source"
)

// A parcel is a chunk as Spark carries it: the chunk's bytes, which thus stay aligned, its
// references, and a trailer of the chunk's length, its map task and its number in that task.
type parcel []byte

const (
	trailerSize = 12
	// failedParcel, in place of the length, ends a result with a failure.
	failedParcel = -1
)

func trailer(length, mapTask, number int) []byte {
	return body{}.number(length).number(mapTask).number(number)
}

func (p parcel) field(i int) int  { return numberAt(p[len(p)-trailerSize+4*i:]) }
func (p parcel) mapTask() int     { return p.field(1) }
func (p parcel) number() int      { return p.field(2) }
func (p parcel) contents() []byte { return p[:len(p)-trailerSize] }

// translator turns what points into one process's lineage into bytes, and back.
type translator struct {
	values  Values
	lineage lineage
	extents map[extentKey]*source.Extent // made when first needed
}

type extentKey struct {
	file     string
	from, to int64
}

type references struct {
	Values []byte
	Pieces []piece
}

func (t *translator) encodeRefs(refs *column.Refs) (_ []byte, err error) {
	if refs == nil {
		return nil, nil
	}
	var encoded references
	if len(refs.Values) > 0 {
		if encoded.Values, err = t.values.EncodeValues(refs.Values); err != nil {
			return nil, err
		}
	}
	for _, p := range refs.Pieces() {
		encoded.Pieces = append(encoded.Pieces, encodePiece(p))
	}
	return pack(encoded), nil
}

// open returns the parcel's chunk, which points into it, or the failure that it holds.
func (t *translator) open(p parcel) (column.Chunk, error) {
	length := p.field(0)
	if length == failedParcel {
		return column.Chunk{}, t.decodeFailure(p.contents())
	}
	chunk := column.Chunk{Bytes: p[:length:length]}
	if length == len(p.contents()) {
		return chunk, nil
	}
	encoded, err := unpack[references](p.contents()[length:])
	if err != nil {
		return chunk, err
	}
	var pieces []column.Piece
	for _, p := range encoded.Pieces {
		pieces = append(pieces, t.decodePiece(p))
	}
	chunk.Refs = column.NewRefs(t.values.DecodeValues(encoded.Values), pieces)
	return chunk, nil
}

// piece is a column.Piece. An extent goes by its bounds, since finding its first line means
// reading all that precedes it.
type piece struct {
	Name     string // empty for no piece
	From, To int64
	Extent   bool
	First    int
	Written  time.Time
}

func (p *piece) File() string        { return p.Name }
func (p *piece) FirstLine() int      { return p.First }
func (p *piece) Modified() time.Time { return p.Written }

func encodePiece(p column.Piece) piece {
	switch p := p.(type) {
	case nil:
		return piece{}
	case *source.Extent:
		return piece{Name: p.File(), From: p.From, To: p.To, Extent: true, Written: p.Modified()}
	default:
		return piece{Name: p.File(), First: p.FirstLine(), Written: p.Modified()}
	}
}

func (t *translator) decodePiece(p piece) column.Piece {
	if p.Name == "" {
		return nil
	}
	if p.Extent {
		if extent := t.extent(extentKey{p.Name, p.From, p.To}); extent != nil {
			return extent
		}
	}
	return &p
}

func (t *translator) extent(key extentKey) *source.Extent {
	if t.extents == nil {
		t.extents = map[extentKey]*source.Extent{}
		for _, d := range t.lineage.datasets {
			files, ok := d.Source.(interface{ Extents(int) []*source.Extent })
			for partition := 0; ok && partition < d.Partitions; partition++ {
				for _, e := range files.Extents(partition) {
					t.extents[extentKey{e.File(), e.From, e.To}] = e
				}
			}
		}
	}
	return t.extents[key]
}

type place struct {
	Piece piece
	Line  int
}

func encodePlace(p column.Place) place { return place{encodePiece(p.Piece), p.Line} }

func (t *translator) decodePlace(p place) column.Place {
	return column.Place{Piece: t.decodePiece(p.Piece), Line: p.Line}
}

// failure is an error, with the parts of an rdd.StepError if it is one.
type failure struct {
	Cause             string
	Operation, Record string
	Site              rdd.Site
	Place             place
}

func encodeFailure(err error) []byte {
	if step, ok := errors.AsType[*rdd.StepError](err); ok {
		return pack(failure{step.Cause.Error(), step.Operation, step.Record, step.Site, encodePlace(step.Place)})
	}
	return pack(failure{Cause: err.Error()})
}

func (t *translator) decodeFailure(encoded []byte) error {
	f, err := unpack[failure](encoded)
	switch {
	case err != nil:
		return err
	case f.Operation == "":
		return errors.New(f.Cause)
	}
	return &rdd.StepError{Operation: f.Operation, Site: f.Site, Record: f.Record, Place: t.decodePlace(f.Place), Cause: errors.New(f.Cause)}
}

// tally is an rdd.Tally of one dataset.
type tally struct {
	Dataset, Partition, Kept, Rejected int
	Complete                           bool
	Rejects                            []reject
	Fields                             map[string]column.FieldCount
	Notes                              []note
	RejectedFrom, KeptFrom             []string
}

type note struct {
	First   place
	Remark  string
	Records int
}

type reject struct {
	Place        place
	Text, Reason string
	Lines        int
}

func encodeTally(d *rdd.Dataset, from rdd.Tally) tally {
	to := tally{
		Dataset: d.ID, Partition: from.Partition, Kept: from.Kept, Complete: from.Complete,
		Rejected: from.Report.Rejected, Fields: from.Report.Fields,
		RejectedFrom: from.Report.RejectedFrom, KeptFrom: from.Report.KeptFrom,
	}
	for remark, n := range from.Report.Notes {
		to.Notes = append(to.Notes, note{encodePlace(from.Report.FirstNoted[remark]), remark, n})
	}
	for _, r := range from.Report.Rejects {
		to.Rejects = append(to.Rejects, reject{encodePlace(r.Place), r.Text, r.Reason, r.Lines})
	}
	return to
}

func (t *translator) decodeTally(from tally) rdd.Tally {
	report := column.Report{Rejected: from.Rejected, Fields: from.Fields, RejectedFrom: from.RejectedFrom, KeptFrom: from.KeptFrom}
	for _, n := range from.Notes {
		report.NoteAt(t.decodePlace(n.First), n.Remark, n.Records)
	}
	for _, r := range from.Rejects {
		report.Rejects = append(report.Rejects, column.Reject{Place: t.decodePlace(r.Place), Text: r.Text, Reason: r.Reason, Lines: r.Lines})
	}
	return rdd.Tally{Partition: from.Partition, Report: report, Kept: from.Kept, Complete: from.Complete}
}

// reader returns what passes a result's parcels to an Emit, as a Sink's read.
func (t *translator) reader(parcels [][]byte, records *column.Type, need column.Mask) func(column.Emit) error {
	return func(emit column.Emit) error {
		decoder := column.NewDecoder(records, need)
		for _, p := range parcels {
			chunk, err := t.open(p)
			if err == nil {
				err = decoder.Scan(chunk, emit)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}
