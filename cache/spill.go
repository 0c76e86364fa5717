package cache

import "github.com/gospark/gospark/memory"

// Spill is a task's own file of frames: written, then read, and removed when the task ends.
type Spill struct {
	scratch   *Scratch
	task      *memory.Task
	file      *frameFile
	frames    []storedFrame
	cancelEnd func()
}

// NewSpill creates an empty spill.
func (s *Scratch) NewSpill(task *memory.Task) (*Spill, error) {
	file, err := s.create()
	if err != nil {
		return nil, err
	}
	spill := &Spill{scratch: s, task: task, file: file}
	spill.cancelEnd = task.OnEnd(spill.Remove)
	return spill, nil
}

// Append writes a frame. The caller may reuse its bytes at once.
func (s *Spill) Append(frame Frame) error {
	if err := s.file.append(frame.Bytes); err != nil {
		return err
	}
	s.frames = append(s.frames, storedFrame{attachment: frame.Attachment})
	return nil
}

// Len is the number of frames written.
func (s *Spill) Len() int { return len(s.frames) }

// Finish ends the writing, and frees its buffer and file descriptor. It may repeat.
func (s *Spill) Finish() error { return s.file.finish() }

// Reader finishes the spill and returns a new reader of it.
func (s *Spill) Reader() (*Reader, error) {
	if err := s.Finish(); err != nil {
		return nil, err
	}
	r := &Reader{contents: contents{frames: s.frames, file: s.file}, scratch: s.scratch}
	if err := r.start(s.task); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Remove deletes the spill before the task ends. It may repeat.
func (s *Spill) Remove() {
	s.cancelEnd()
	s.file.remove()
	s.frames = nil
}
