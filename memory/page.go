package memory

import (
	"errors"
	"fmt"
	"math/bits"
)

const (
	offsetBits = 51

	// MaxPages is the number of slots in a task's page table.
	MaxPages = 1 << (64 - offsetBits)
	// maxPageSize is the size of the largest page.
	maxPageSize int64 = (1<<31 - 1) * 8
)

var (
	errPageTableFull = fmt.Errorf("a task cannot hold more than %d pages; raise spark.buffer.pageSize", MaxPages)
	errForeignPage   = errors.New("freed a page that is already free or belongs to another consumer")
)

// Page is a run of execution memory. Its bytes are 8-byte aligned and not necessarily zero.
// The collector does not look into them, and they die when the page is freed.
type Page struct {
	Number int
	Bytes  []byte
	owner  *Consumer
	buffer []byte // as allocated, whatever the owner does to Bytes
}

// Address names a byte in a task's pages: 13 bits of page number, then 51 of offset. 0 is valid.
type Address uint64

// Address returns the address of an offset in the page.
func (p *Page) Address(offset int) Address { return Address(p.Number)<<offsetBits | Address(offset) }

// Page is the page's number.
func (a Address) Page() int { return int(a >> offsetBits) }

// Offset counts from the page's start.
func (a Address) Offset() int { return int(a & (1<<offsetBits - 1)) }

// pageTable grows with the highest number in use, so that a task without pages costs nothing.
type pageTable struct {
	slots    []*Page
	occupied []uint64
}

// insert gives the page the lowest free number.
func (pt *pageTable) insert(p *Page) bool {
	word := 0
	for word < len(pt.occupied) && pt.occupied[word] == ^uint64(0) {
		word++
	}
	if word == MaxPages/64 {
		return false
	}
	if word == len(pt.occupied) {
		pt.occupied = append(pt.occupied, 0)
		pt.slots = append(pt.slots, make([]*Page, 64)...)
	}
	bit := bits.TrailingZeros64(^pt.occupied[word])
	pt.occupied[word] |= 1 << bit
	p.Number = word*64 + bit
	pt.slots[p.Number] = p
	return true
}

func (pt *pageTable) remove(p *Page) {
	pt.occupied[p.Number/64] &^= 1 << (p.Number % 64)
	pt.slots[p.Number] = nil
}

// AllocatePage returns a page of the manager's page size or of required bytes, whichever is more.
// It acquires memory as Acquire does, and a partial grant gives a shorter page. With less than
// required bytes it fails with an *OutOfMemoryError.
func (c *Consumer) AllocatePage(required int64) (*Page, error) {
	return c.allocate(required, max(required, c.task.manager.pageSize))
}

// AllocateExact is AllocatePage for a page of just this size: an array, or a small first page.
func (c *Consumer) AllocateExact(size int64) (*Page, error) { return c.allocate(size, size) }

func (c *Consumer) allocate(required, wanted int64) (*Page, error) {
	if wanted > maxPageSize {
		return nil, fmt.Errorf("a page of %s is above the maximum of %s", FormatSize(wanted), FormatSize(maxPageSize))
	}
	got, err := c.acquireAtLeast(max(required, 1), max(wanted, 1))
	if err != nil {
		return nil, err
	}
	return c.newPage(got)
}

// newPage backs size bytes that the consumer has acquired, or gives them back.
func (c *Consumer) newPage(size int64) (_ *Page, err error) {
	defer func() {
		if err != nil {
			c.Release(size)
		}
	}()
	t := c.task
	page := &Page{owner: c}
	if !t.pages.insert(page) {
		return nil, errPageTableFull
	}
	if page.buffer, err = t.manager.Allocate(int(size), c.mode); err != nil {
		t.pages.remove(page)
		return nil, err
	}
	page.Bytes = page.buffer
	return page, nil
}

// FreePage frees one of the consumer's pages and releases its memory.
func (c *Consumer) FreePage(p *Page) error {
	if p.owner != c {
		return errForeignPage
	}
	size := int64(len(p.buffer))
	c.task.discard(p)
	c.Release(size)
	return nil
}

// discard frees a page's slot and bytes, and leaves the accounts to the caller.
func (t *Task) discard(p *Page) {
	t.pages.remove(p)
	t.manager.Free(p.buffer, p.owner.mode)
	p.owner, p.buffer, p.Bytes = nil, nil, nil
}
