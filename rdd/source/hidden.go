package source

import (
	"crypto/rand"
	"fmt"
	"hash/crc32"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gospark/gospark/cache"
)

// hiddenPrefix starts the names of this machine's unfinished saves. Another machine's locks may not show on a shared disk.
func hiddenPrefix() string {
	host, _ := os.Hostname()
	return fmt.Sprintf(".gospark-saving-%08x-", crc32.ChecksumIEEE([]byte(host)))
}

// createHidden makes and claims what the save is written to, having removed what killed saves left in dir.
func (s *Sink) createHidden(dir string, oneFile bool) (err error) {
	prefix := hiddenPrefix()
	// What a swap has put aside may be the only copy of its target.
	cache.RemoveAbandoned(dir, func(name string) bool {
		return strings.HasPrefix(name, prefix) && !strings.HasSuffix(name, asideSuffix)
	})
	newName := func() string {
		s.temp = dir + prefix + rand.Text()
		return s.temp
	}
	if !oneFile {
		s.claim, err = cache.ClaimDirectory(func() (string, error) {
			name := newName()
			return name, os.Mkdir(name, 0o777)
		})
		return err
	}
	if s.claim, err = cache.Claim(func() (*os.File, error) { return createNew(newName()) }); err != nil {
		return err
	}
	// The file is closed before it is renamed, and the lock must last until then.
	fd, err := unix.FcntlInt(s.claim.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		s.single = newOrderedFile(os.NewFile(uintptr(fd), s.temp), dir, s.options.Partitions)
	}
	return err
}
