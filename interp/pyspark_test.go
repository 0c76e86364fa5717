package interp

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// TestEdgeCasesAgreeWithPySpark replays the answers that testdata/record_pyspark.py recorded.
func TestEdgeCasesAgreeWithPySpark(t *testing.T) {
	recorded, err := os.ReadFile("testdata/pyspark.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	s := newTestSession(t, Options{})
	s.must(`
func ints(values ...int) RDD[int] { return sc.Parallelize(values, 2) }
func floats(values ...float64) RDD[float64] { return sc.Parallelize(values, 2) }
func add(a, b int) int { return a + b }
func pairs(values ...Pair[string, int]) PairRDD[string, int] {
	return sc.Parallelize(values, 2).MapToPair(func(p Pair[string, int]) (string, int) { return p.Key, p.Value })
}
left := pairs([]Pair[string, int]{{"a", 1}, {"b", 2}, {"a", 3}, {"a", 4}, {"c", 5}}...)
right := pairs([]Pair[string, int]{{"a", 10}, {"d", 40}, {"a", 11}, {"c", 30}}...)
none := pairs()`)
	for line := range strings.Lines(string(recorded)) {
		var c struct {
			Go               string
			Answer           any
			Fails, Unordered bool
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		result, err := s.run(c.Go)
		if c.Fails || err != nil {
			if c.Fails != (err != nil) || strings.Contains(err.Error(), "internal") {
				t.Errorf("%s\nPySpark fails: %v; we give %v", c.Go, c.Fails, err)
			}
			continue
		}
		got, want := plainValue(result.Values[0].Value.Value), c.Answer
		if c.Unordered {
			for _, list := range [][]any{got.([]any), want.([]any)} {
				slices.SortFunc(list, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s\n got %v\nwant %v", c.Go, got, want)
		}
	}
}

// plainValue gives v as JSON would decode it, with structs and map entries as lists, like Python's tuples.
func plainValue(v reflect.Value) any {
	list := []any{}
	switch v.Kind() {
	case reflect.Int:
		return float64(v.Int())
	case reflect.Float64:
		if x := v.Float(); math.IsNaN(x) || math.IsInf(x, 0) {
			return fmt.Sprint(x)
		}
		return math.Round(v.Float()*1e9) / 1e9
	case reflect.Pointer:
		if v.IsNil() {
			return nil
		}
		return plainValue(v.Elem())
	case reflect.Struct:
		for _, field := range v.Fields() {
			list = append(list, plainValue(field))
		}
	case reflect.Slice:
		for _, element := range v.Seq2() {
			list = append(list, plainValue(element))
		}
	case reflect.Map:
		for key, element := range v.Seq2() {
			list = append(list, []any{plainValue(key), plainValue(element)})
		}
	default:
		return v.Interface()
	}
	return list
}
