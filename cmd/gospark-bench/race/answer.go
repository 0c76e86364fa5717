package race

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// answer is rows of cells, in order.
type answer [][]string

func parseAnswer(printed string) answer {
	var rows answer
	for line := range strings.Lines(printed) {
		rows = append(rows, strings.Split(strings.TrimRight(line, "\r\n"), "\t"))
	}
	return rows
}

// compare says where two answers first differ. Having no rows never counts as agreeing.
func (a answer) compare(b answer) error {
	if len(a) != len(b) || len(a) == 0 {
		return fmt.Errorf("%d rows against %d", len(a), len(b))
	}
	for i := range a {
		if !slices.EqualFunc(a[i], b[i], sameCell) {
			return fmt.Errorf("row %d is %q against %q", i+1, a[i], b[i])
		}
	}
	return nil
}

// sameCell forgives the spelling of numbers, times and booleans, and the rounding that the order of a float sum brings.
func sameCell(a, b string) bool {
	if a == b || (a == "true" || a == "false") && strings.EqualFold(a, b) {
		return true
	}
	if x, ok := parseTime(a); ok {
		y, ok := parseTime(b)
		return ok && x.Equal(y)
	}
	if !strings.ContainsAny(a+b, ".eE") {
		return false
	}
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return errX == nil && errY == nil && math.Abs(x-y) <= 1e-10*min(math.Abs(x), math.Abs(y))
}

func parseTime(s string) (time.Time, bool) {
	for _, zone := range []string{"", "Z07:00", "Z07"} {
		if t, err := time.Parse(time.DateTime+zone, strings.Replace(s, "T", " ", 1)); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// digest stands for a saved file, or a folder of parts, by its size and hash. CSV headers are left out.
func digest(path string) (answer, error) {
	parts, err := filepath.Glob(filepath.Join(path, "part-*"))
	if err != nil || len(parts) == 0 {
		parts = []string{path}
	}
	hash, size := sha256.New(), int64(0)
	for _, part := range parts {
		file, err := os.Open(part)
		if err != nil {
			return nil, err
		}
		rows := bufio.NewReader(file)
		if strings.HasSuffix(part, ".csv") {
			_, _ = rows.ReadString('\n') // an empty part has no header
		}
		n, err := io.Copy(hash, rows)
		if err = errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
		size += n
	}
	return answer{{fmt.Sprintf("%d bytes", size), fmt.Sprintf("sha256 %x", hash.Sum(nil))}}, nil
}
