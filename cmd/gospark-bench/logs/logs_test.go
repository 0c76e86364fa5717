package logs

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func generate(t *testing.T, seed uint64, name string) string {
	t.Helper()
	set := Set{Dir: t.TempDir(), Lines: 1000, Seed: seed}
	if err := set.Write(name); err != nil {
		t.Fatal(err)
	}
	paths, _ := filepath.Glob(filepath.Join(set.Path(name), "*"))
	if len(paths) == 0 {
		paths = []string{set.Path(name)}
	}
	var text strings.Builder
	for _, path := range paths {
		data, err := os.ReadFile(path)
		var r io.Reader = bytes.NewReader(data)
		if err == nil && strings.HasSuffix(path, ".gz") {
			r, err = gzip.NewReader(r)
		}
		if err == nil {
			_, err = io.Copy(&text, r)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return text.String()
}

func TestTheSeedSettlesTheBytes(t *testing.T) {
	lines := map[string]int{"orders.csv": 1001, "products.csv": products + 1, "access.log.gz": 400, "rotated": 400}
	for _, name := range Names() {
		text := generate(t, 1, name)
		if text != generate(t, 1, name) || text == generate(t, 2, name) {
			t.Errorf("%s does not follow its seed", name)
		}
		want, special := lines[name]
		if got := strings.Count(text, "\n"); special && got != want || !special && got != 1000 {
			t.Errorf("%s has %d lines", name, got)
		}
	}
}

func TestFormatsAreValid(t *testing.T) {
	for line := range strings.Lines(generate(t, 1, "events.jsonl")) {
		if !json.Valid([]byte(line)) {
			t.Fatalf("not JSON: %s", line)
		}
	}
	if _, err := csv.NewReader(strings.NewReader(generate(t, 1, "orders.csv"))).ReadAll(); err != nil {
		t.Error(err)
	}
}
