package transcript

// contextLines is how many equal lines a diff shows around a change.
const contextLines = 3

// Diff marks the lines that only want has with "-", and those that only got has with "+".
// Results are mostly tables, so lines are matched by position, from both ends.
func Diff(want, got []string) []string {
	head := 0
	for head < min(len(want), len(got)) && want[head] == got[head] {
		head++
	}
	tail := 0
	for head+tail < min(len(want), len(got)) && want[len(want)-1-tail] == got[len(got)-1-tail] {
		tail++
	}
	var diff []string
	mark := func(sign string, lines ...string) {
		for _, line := range lines {
			diff = append(diff, sign+line)
		}
	}
	mark(" ", want[max(head-contextLines, 0):head]...)
	removed, added := want[head:len(want)-tail], got[head:len(got)-tail]
	for len(removed) > 0 || len(added) > 0 {
		n := 0
		for n < max(len(removed), len(added)) && (n >= len(removed) || n >= len(added) || removed[n] != added[n]) {
			n++
		}
		if n == 0 {
			mark(" ", removed[0])
			n = 1
		} else {
			mark("-", removed[:min(n, len(removed))]...)
			mark("+", added[:min(n, len(added))]...)
		}
		removed, added = removed[min(n, len(removed)):], added[min(n, len(added)):]
	}
	mark(" ", want[len(want)-tail:][:min(tail, contextLines)]...)
	return diff
}
