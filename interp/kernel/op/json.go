package op

import (
	"encoding/json"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format"
)

// Unmarshal is json.Unmarshal of a String, into an Interface that holds a pointer to a t.
// It returns nil if only the library can decode that type.
//
//go:noinline
func Unmarshal(t *column.Type) *Op {
	if _, ok := format.NewUnmarshaler(t); !ok {
		return nil
	}
	return &Op{Name: "json.Unmarshal", Flags: Opaque &^ Impure, Out: []Class{Interface}, Start: func(*Task) Kernel {
		quick, _ := format.NewUnmarshaler(t)
		var in rows
		return func(s *Site, sel []int32) {
			texts, buffer := in.of(s, s.a, sel)
			quick.Load(texts, buffer)
			targets, r := s.b.lanes(), s.r.lanes()
			for k, i := range sel {
				var err error
				if to := get[Words](targets, i).Data; to == nil || !quick.Store(k, to) {
					err = json.Unmarshal([]byte(texts[k]), get[any](targets, i))
				}
				set(r, i, err)
			}
		}
	}}
}
