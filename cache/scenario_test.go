package cache

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/gospark/gospark/memory"
)

// A scenario is steps of the form "CALL" or "CALL = RESULT [EVICTED]". Block a0 is partition 0 of
// dataset a. The calls are listed in player.call.
func TestScenarios(t *testing.T) {
	u := unified(1000, 500)
	diskless := unified(1000, 0)
	diskless.LocalDir = os.DevNull
	for _, scenario := range []struct {
		name   string
		config memory.Config
		steps  string
	}{
		{"04 execution borrows all storage", u,
			"X 1 100 = 100; X 1 1000 = 900; X 1 1 = 0; RX 1 800; RX 1 999; pools = S 0/0 E 0/1000"},
		{"05 storage borrows", u,
			"put a0 750 = ok; put b0 1001 = no; pools = S 750/750 E 0/250"},
		{"06 execution evicts down to the region", u,
			"fill a 15 50; X 1 100 = 100; X 1 200 = 200 [a0]; X 1 900 = 200 [a1 a2 a3 a4]; pools = S 500/500 E 500/500"},
		{"07 the region is protected", u,
			"put a0 400 = ok; X 1 1000 = 600; pools = S 400/400 E 600/600"},
		{"08 storage never evicts execution", u,
			"X 1 800 = 800; put a0 100 = ok; put b0 250 = no; put b0 150 = ok [a0]; pools = S 150/200 E 800/800"},
		{"09 blocks leave whole", u,
			"fill a 2 400; X 1 300 = 300 [a0]; pools = S 400/400 E 300/600"},
		{"10 the cap counts evictable storage", unified(1000, 0),
			"X 1 100 = 100; X 2 100 = 100; fill a 8 100; X 1 100 = 100 [a0]; pools = S 700/700 E 300/300"},
		{"11 a failed eviction changes nothing", diskless,
			"level disk; put a0 400 = ok; level memory; put b0 600 = ok; drop b0 = ok [b0]; X 1 1000 = error; " +
				"pools = S 400/1000 E 0/0; get a0 = memory"},
		{"12 a task gets at most 1/N", u,
			"X 1 250 = 250; X 2 250 = 250; X 1 500 = 250; X 2 500 = 250; X 1 1 = 0; pools = S 0/0 E 1000/1000"},
		{"13 a task waits for 1/2N", u,
			"X 1 1000 = 1000; X 2 250 = blocked; RX 1 200; await = blocked; RX 1 50; await = 250; X 2 100 = 0; " +
				"pools = S 0/0 E 1000/1000"},
		{"14 an ended task's share is free", u,
			"X 1 700 = 700; X 2 300 = 300; X 1 300 = 0; end 1 = 700; X 2 900 = 700; pools = S 0/0 E 1000/1000"},
		{"15 the modes are apart", withOffHeap(u, 1000),
			"level off-heap; X 1 400 = 400; put a0 700 = disk; drop a0; put a0 550 = ok; pools = S 550/550 E 400/450; " +
				"level memory; pools = S 0/500 E 0/500"},
		{"16 least recently used first", u,
			"put a0 300; put b0 300; put c0 300; get a0 = memory; put d0 300 = ok [b0]; pools = S 900/1000 E 0/0"},
		{"17 a dataset spares its own blocks", u,
			"put a0 400; put b0 400; put a1 400 = ok [b0]; put a2 400 = no; pools = S 800/1000 E 0/0"},
		{"18 readers pin", u,
			"put a0 400; pin a0; put b0 400; put c0 700 = no; unpin; put c0 700 = ok [a0 b0]; pools = S 700/1000 E 0/0"},
		{"19 reading brings a block back", u,
			"level compressed; put a0 600; put b0 600 = ok [a0]; get a0 = memory [b0]; get b0 = memory [a0]; " +
				"pools = S 600/1000 E 0/0; files = 2"},
		{"20 priorities", u,
			"priority 5; put a0 400; priority 0; put b0 400; put c0 400 = ok [b0]; put d0 700 = no; pools = S 800/1000 E 0/0"},
		{"21 unrolling", u,
			"unroll a0 40 10 = 1:100 17:255 33:495 ok; pools = S 400/500 E 0/500; end 0 = 0"},
		{"22 unrolling is refused", u,
			"X 1 600 = 600; unroll a0 100 10 = 1:100 17:255 33:0 no; pools = S 0/400 E 600/600; end 0 = 0"},
		{"23 static unrolling", static(1000, 200),
			"fill a 9 100; X 1 1000 = 200; reserve b0 150 = ok [a0]; reserve b0 200 = no; pools = S 950/1000 E 200/200; " +
				"level off-heap; put c0 10 = error"},

		{"a refused block streams to disk", u,
			"X 1 600; level disk; unroll a0 100 10 = 1:100 17:255 33:0 disk; pools = S 0/400 E 600/600; files = 1"},
		{"a changed priority counts at once", u,
			"put a0 400; put b0 400; prioritize a 1; put c0 400 = ok [b0]"},
		{"execution ignores priority but takes the lowest first", unified(1000, 0),
			"priority 5; put a0 400; priority 1; put b0 400; X 1 600 = 600 [b0]; X 1 400 = 400 [a0]"},
		{"shuffle output leaves first, for disk", u,
			"priority -9; put a0 400; put s0 400; put b0 400 = ok [s0]; get s0 = disk"},
		{"shuffle output never evicts a cached block", u,
			"priority -9; put a0 800; put s0 400 = disk; get s0 = disk; pools = S 800/1000 E 0/0"},
		{"shuffle output gives way to execution within the region too", u,
			"put a0 200; put s0 150; put s1 150; X 1 1000 = 800 [s0 s1]; pools = S 200/200 E 800/800"},
		{"a shuffle that has overflowed stays on disk", u,
			"put s0 2000 = disk; put s1 10 = disk"},
		{"a pinned block is freed by its last reader", u,
			"put a0 400; pin a0; drop a0 = ok [a0]; pools = S 400/500 E 0/500; unpin; unpin; pools = S 0/500 E 0/500"},
		{"a storage release wakes a waiter", unified(1000, 0),
			"put a0 900; pin a0; X 1 100 = 100; X 2 50 = blocked; drop a0; unpin; await = 50"},
	} {
		t.Run(scenario.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := &player{fixture: newFixture(t, scenario.config), policy: Policy{Level: MemoryOnly}}
				for step := range strings.SplitSeq(scenario.steps, "; ") {
					p.play(step)
				}
			})
		})
	}
}

type player struct {
	*fixture
	policy    Policy
	tasks     [3]*memory.Task // task 0 writes the blocks
	consumers [3]*memory.Consumer
	pinned    *Reader
	grant     chan string
	blocks    []string
}

func (p *player) play(step string) {
	call, want, checked := strings.Cut(step, " = ")
	before := slices.DeleteFunc(slices.Clone(p.blocks), func(name string) bool { return p.place(name) != "ok" })
	got := p.call(strings.Fields(call))
	if evicted := slices.DeleteFunc(before, func(name string) bool { return p.place(name) == "ok" }); len(evicted) > 0 {
		got += fmt.Sprint(" ", evicted)
	}
	if checked && got != want {
		p.Fatalf("%s = %s, want %s", call, got, want)
	}
}

func (p *player) call(words []string) string {
	number := func(i int) int {
		n, err := strconv.Atoi(words[i])
		p.must(err)
		return n
	}
	mode := p.policy.Level.mode()
	switch words[0] {
	case "level":
		p.policy.Level = map[string]Level{
			"memory": MemoryOnly, "disk": MemoryAndDisk, "compressed": MemoryAndDiskSer, "off-heap": OffHeap,
		}[words[1]]
	case "priority":
		p.policy.Priority = number(1)
	case "prioritize":
		p.store.SetPriority(int(words[1][0]), number(2))
	case "X": // acquire execution memory
		consumer, n := p.consumer(number(1)), int64(number(2))
		p.grant = make(chan string, 1)
		go func() {
			got, err := consumer.Acquire(n)
			p.grant <- outcome(fmt.Sprint(got), err)
		}()
		fallthrough
	case "await":
		synctest.Wait()
		if len(p.grant) == 0 {
			return "blocked"
		}
		return <-p.grant
	case "RX":
		p.consumer(number(1)).Release(int64(number(2)))
	case "end":
		return fmt.Sprint(p.taskOf(number(1)).End())
	case "put":
		return p.putKnown(words[1], number(2))
	case "fill":
		for i := range number(2) {
			p.putKnown(fmt.Sprint(words[1], i), number(3))
		}
	case "unroll":
		return p.unroll(words[1], number(2), number(3))
	case "reserve":
		ok, err := p.taskOf(0).AcquireUnroll(memory.Claim{Owner: -1}, int64(number(2)), mode)
		return outcome(map[bool]string{true: "ok", false: "no"}[ok], err)
	case "get", "pin":
		r, err := p.store.Read(p.taskOf(0), blockNamed(words[1]))
		p.must(err)
		if words[0] == "pin" {
			p.pinned = r
		} else {
			defer r.Close()
		}
		return map[bool]string{true: "memory", false: "disk"}[r.InMemory()]
	case "unpin":
		p.pinned.Close()
	case "drop":
		return map[bool]string{true: "ok", false: "no"}[p.store.Drop(blockNamed(words[1]))]
	case "files":
		return fmt.Sprint(len(p.files()))
	case "pools":
		pools := p.manager.Pools()
		s, e := pools[2*mode], pools[2*mode+1]
		return fmt.Sprintf("S %d/%d E %d/%d", s.Used, s.Size, e.Used, e.Size)
	default:
		p.Fatalf("unknown call %q", words[0])
	}
	return ""
}

func outcome(result string, err error) string {
	if err != nil {
		return "error"
	}
	return result
}

// blockNamed reads "a0". Dataset s is a shuffle.
func blockNamed(name string) BlockID {
	id := BlockID{Dataset: int(name[0])}
	id.Partition, _ = strconv.Atoi(name[1:])
	if name[0] == 's' {
		id.Kind = Shuffle
	}
	return id
}

func (p *player) taskOf(i int) *memory.Task {
	if p.tasks[i] == nil {
		p.tasks[i] = p.task()
	}
	return p.tasks[i]
}

func (p *player) consumer(i int) *memory.Consumer {
	if p.consumers[i] == nil {
		p.consumers[i] = p.taskOf(i).NewConsumer("test", p.policy.Level.mode(), nil)
	}
	return p.consumers[i]
}

// place is "ok" for a block in memory, "disk" or "no".
func (p *player) place(name string) string {
	id := blockNamed(name)
	for _, b := range p.store.Stats(id.Kind, id.Dataset).Blocks {
		if b.Partition == id.Partition {
			return map[bool]string{true: "ok", false: "disk"}[b.InMemory]
		}
	}
	return "no"
}

func (p *player) writer(name string) *Writer {
	if !slices.Contains(p.blocks, name) {
		p.blocks = append(p.blocks, name)
	}
	_, w, err := p.store.Open(p.taskOf(0), blockNamed(name), p.policy)
	p.must(err)
	return w
}

func (p *player) putKnown(name string, size int) string {
	err := p.writer(name).Commit(Frame{Bytes: noise(0, size)})
	return outcome(p.place(name), err)
}

// unroll reports each record at which the storage in use changed, as "record:use".
func (p *player) unroll(name string, records, size int) (trace string) {
	w := p.writer(name)
	var used int64
	for i := range records {
		p.must(w.Append(Frame{Bytes: noise(i, size)}))
		if now := p.manager.Pools()[0].Used; now != used {
			used = now
			trace += fmt.Sprintf("%d:%d ", i+1, used)
		}
	}
	p.must(w.Commit())
	return trace + p.place(name)
}
