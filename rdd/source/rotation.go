package source

import (
	"os"
	"path/filepath"
	"sync"
)

// renames finds files that rotation has renamed. It remembers the last
// directory that it listed, since a whole directory rotates at once.
type renames struct {
	mu     sync.Mutex
	listed stamp // of the directory
	names  map[identity]string
}

// find returns the path that f now has within its directory, or "".
func (r *renames) find(f *File) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	dir, _ := filepath.Split(f.path)
	name, known := r.names[f.identity]
	if known && stampAt(dir+name).identity == f.identity {
		return dir + name
	}
	now := stampAt(dir)
	if !known && now == r.listed {
		return ""
	}
	r.listed, r.names = now, map[identity]string{}
	entries, _ := os.ReadDir(dir) // what cannot be listed is not found
	for _, entry := range entries {
		r.names[stampAt(dir+entry.Name()).identity] = entry.Name()
	}
	if name, known = r.names[f.identity]; known {
		return dir + name
	}
	return ""
}
