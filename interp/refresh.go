package interp

import (
	"context"
	"slices"
	"weak"

	"github.com/gospark/gospark/rdd"
)

// watch lets Refresh find a source, for as long as something else needs it.
func (s *Session) watch(d *rdd.Dataset) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.watched) == cap(s.watched) {
		s.watched = slices.DeleteFunc(s.watched, func(w weak.Pointer[rdd.Dataset]) bool { return w.Value() == nil })
		s.watched = slices.Grow(s.watched, len(s.watched))
	}
	s.watched = append(s.watched, weak.Make(d))
}

// Refresh takes in the changes to the sources' files, and throws away all that was computed
// from those that changed. It returns the calls that defined them.
func (s *Session) Refresh(ctx context.Context) (refreshed []string, err error) {
	s.mu.Lock()
	watched := slices.Clone(s.watched)
	s.mu.Unlock()
	for _, w := range watched {
		d := w.Value()
		if d == nil {
			continue
		}
		changed, err := d.Refresh(ctx)
		if err != nil {
			return refreshed, err
		}
		if changed {
			s.engine.Invalidate(d)
			if s.cluster != nil {
				s.cluster.shipper.Refreshed()
				s.cluster.Invalidate(d)
			}
			refreshed = append(refreshed, d.Site.Text)
		}
	}
	return refreshed, nil
}
