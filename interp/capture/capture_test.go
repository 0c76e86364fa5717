package capture_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/gospark/gospark/interp/capture"
	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/eval"
)

// newMachine returns a machine whose API has only Count, and answers it with 0.
func newMachine(t *testing.T) *eval.Machine {
	t.Helper()
	zero := func(eval.Invocation) ([]reflect.Value, error) { return []reflect.Value{reflect.ValueOf(0)}, nil }
	m, err := eval.New(eval.Options{Bind: func(eval.Site) (eval.APIFunc, error) { return zero, nil }})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Close)
	return m
}

func mustRun(t *testing.T, m *eval.Machine, script string) (last *eval.Result) {
	t.Helper()
	for _, source := range check.Split("s", script) {
		var err error
		if last, err = m.Run(t.Context(), source); err != nil {
			t.Fatalf("%s: %v", source.Text, err)
		}
	}
	return last
}

// verdict freezes the function that text gives, and returns the refusal or the worst that it may do.
func verdict(t *testing.T, m *eval.Machine, text string) string {
	t.Helper()
	switch frozen, err := m.Freeze(mustRun(t, m, text).Values[0].Value); {
	case err != nil:
		return err.Error()
	case frozen.MutatesArguments:
		return "mutates"
	case frozen.Prints:
		return "prints"
	case frozen.SideEffects:
		return "side effects"
	}
	return "pure"
}

func TestEffects(t *testing.T) {
	m := newMachine(t)
	mustRun(t, m, `
		n, s, table := 0, []int{2, 1}, map[string]int{}
		bump := func() { n++ }
		wipe := func(really bool) { if really { os.Remove("nothing") } }
		var ds RDD[int]`)
	for text, want := range map[string]capture.Effects{
		`n + s[0] + table["a"] + ds.Count()`:           {},
		`fmt.Println(slices.Sorted(slices.Values(s)))`: {},
		`for i := range 3 { t := []int{i}; t[0] = n }`: {},
		`x := 1`:         {Changes: true},
		`table["a"]++`:   {Changes: true},
		`slices.Sort(s)`: {Changes: true},
		`bump()`:         {Changes: true},
		`wipe(false)`:    {WritesOutside: true},
		`if n < 0 { ds.SaveAsCSV("x"); ds.Unpersist() }`: {Changes: true, WritesOutside: true},
	} {
		if got := mustRun(t, m, text).Effects(); got != want {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}

func TestWhatFreezingFinds(t *testing.T) {
	m := newMachine(t)
	mustRun(t, m, `
		n, words, table, rows := 0, []string{"b", "a"}, map[string]int{}, [][]float64{{1}}
		re, random, buffer := regexp.MustCompile("a"), rand.New(rand.NewSource(1)), new(bytes.Buffer)
		var ds RDD[string]
		raw, big1, query, sorted := []byte("abc"), big.NewInt(1), url.Values{}, []int{1}
		swap, zone, link := strings.NewReplacer("a", "b"), time.UTC, &url.URL{}
		_, subnet, _ := net.ParseCIDR("10.0.0.0/8")
		var dice interface{ Intn(int) int } = random
		var dated interface{ Year() int } = time.Now()
		digest, page := sha256.New(), template.New("")
		type Memo struct{ text string }
		func (m *Memo) String() string { m.text = "x"; return m.text }
		memo := &Memo{}
		var unset interface{ Score() int }
		var sink interface{ Reset() } = digest
		var registry sync.Map
		var latest atomic.Pointer[int]
		var acc Accumulator[int]
		var shared Broadcast[map[string]int]
		type Rec struct { Tags []string; Counts map[string]int }
		func (r *Rec) Add(s string) { r.Counts[s]++ }
		rec := &Rec{}
		var adder interface{ Add(string) } = rec
		func note(m map[string]int, k string) { m[k]++ }
		func counter() func(string) int { calls := 0; return func(string) int { calls++; return calls } }
		func add(dst, src []float64) { for i := range src { dst[i] += src[i] } }`)
	for text, want := range map[string]string{
		`func(s string) { n++ }`:                                                                                                      "s:1:18: a function given to a dataset cannot change n,",
		`func(s string) { table[s] = 1 }`:                                                                                             "cannot change table,",
		`func(s string) { note(table, s) }`:                                                                                           "cannot change table,",
		`func(s string) { delete(table, s) }`:                                                                                         "cannot change table,",
		`func(s string) { words = append(words, s) }`:                                                                                 "cannot change words,",
		`func(s string) { _ = append(words[:0], s) }`:                                                                                 "cannot change words,",
		`func(s string) { slices.Sort(words) }`:                                                                                       "s:1:29: a function given to a dataset cannot change words,",
		`func(s string) { for _, r := range rows { r[0] = 0 } }`:                                                                      "cannot change rows,",
		`func(s string) { r := Rec{Counts: table}; r.Add(s) }`:                                                                        "cannot change table,",
		`func(s string) { adder.Add(s) }`:                                                                                             "cannot change adder,",
		`func(s string) { json.Unmarshal([]byte(s), &table) }`:                                                                        "cannot change table,",
		`func(s string) { fmt.Sscan(s, &n) }`:                                                                                         "cannot change n,",
		`func(s string) { fmt.Fprint(buffer, s) }`:                                                                                    "cannot change buffer,",
		`func(s string) int { return random.Intn(2) }`:                                                                                "cannot change random,",
		`func(s string) { shared.Value()[s] = 1 }`:                                                                                    "cannot change the value of a broadcast,",
		`func(a interface{ Add(string) }) { a.Add("x") }`:                                                                             "mutates",
		`func(s string) { reflect.ValueOf(&n).Elem().SetInt(1) }`:                                                                     "cannot change n,",
		`func(s string) { reflect.ValueOf(Rec{Tags: words}).Field(0).Index(0).SetString(s) }`:                                         "cannot change words,",
		`func(s string) { reflect.Copy(reflect.ValueOf(words), reflect.ValueOf([]string{s})) }`:                                       "cannot change words,",
		`func(s string) { r := Rec{Counts: table}; json.Unmarshal([]byte(s), &r) }`:                                                   "cannot change table,",
		`func(s string) { bytes.NewBuffer(raw[:0]).WriteString(s) }`:                                                                  "cannot change raw,",
		`func(s string) { strconv.AppendInt(raw[:0], 1, 10) }`:                                                                        "cannot change raw,",
		`func(s string) { new(big.Int).QuoRem(big1, big1, big1) }`:                                                                    "cannot change big1,",
		`func(s string) { binary.BigEndian.PutUint16(raw, 1) }`:                                                                       "cannot change raw,",
		`func(s string) { io.ReadFull(strings.NewReader(s), raw) }`:                                                                   "cannot change raw,",
		`func(s string) { subnet.IP.To4()[0] = 1 }`:                                                                                   "cannot change subnet,",
		`func(s string) { dice.Intn(6) }`:                                                                                             "cannot change dice,",
		`func(s string) { digest.Write([]byte(s)) }`:                                                                                  "cannot change digest,",
		`func(s string) { page.Parse(s) }`:                                                                                            "cannot change page,",
		`func(s string) { query.Add(s, s) }`:                                                                                          "cannot change query,",
		`func(s string) { _ = fmt.Sprint(memo) }`:                                                                                     "cannot change memo,",
		`func(s string) { _, _, _ = query.Get(s), swap.Replace(s), sort.SearchInts(sorted, dated.Year()) }`:                           "pure",
		`func(s string) { t, _ := time.ParseInLocation(s, s, zone); t.In(zone).AppendFormat(raw, s) }`:                                "pure",
		`func(s string) { link.JoinPath(s).Path = link.Query().Get(s); subnet.Contains(net.ParseIP(s)) }`:                             "pure",
		`func(s string) { z := new(big.Int).Add(big1, big1); z.Mul(z, big1); big1.Cmp(z) }`:                                           "pure",
		`func(s string) { h := hmac.New(sha256.New, raw); h.Write(raw); hex.EncodeToString(h.Sum(nil)) }`:                             "pure",
		`func(s string) { var r Rec; json.Unmarshal(raw, &r); r.Tags = words; b, _ := json.Marshal(table); b[0] = 0 }`:                "pure",
		`func(s string) { var r Rec; reflect.ValueOf(&r).Elem().SetZero(); reflect.DeepEqual(r, rec); reflect.ValueOf(words).Len() }`: "pure",
		`func(s string) { page.Execute(new(bytes.Buffer), table); base64.StdEncoding.EncodeToString(raw); crc32.ChecksumIEEE(raw) }`:  "pure",
		`func(s string) { sink.Reset() }`:                                                                                             "cannot change sink,",
		`func(s string) { bytes.Fields(raw)[0][0] = 1 }`:                                                                              "cannot change raw,",
		`func(s string) { bytes.Fields(raw)[0] = nil; bytes.TrimPrefix([]byte(s), raw)[0] = 1 }`:                                      "pure",
		`func(s string) { if unset != nil { unset.Score() } }`:                                                                        "pure",
		`func(s string) { registry.Load(s) }`:                                                                                         "a copy of registry, and its sync.Map cannot be copied",
		`func(s string) { latest.Load() }`:                                                                                            "a copy of latest, and",
		`rec.Add`:                                                                                                                     "cannot change the receiver of Add,",
		`counter()`:                                                                                                                   "cannot change calls,",
		`func(s string) int { return ds.Count() }`:                                                                                    "cannot itself use a dataset (it calls Count)",
		`func(s string) int { return acc.Value() }`:                                                                                   "cannot read it",
		`func(s string) { acc.Add(shared.Value()[s] + table[s]) }`:                                                                    "pure",
		`func(s string) int { return counter()(s) }`:                                                                                  "pure",
		`func(s string) { f := re.FindStringSubmatch(s); f[0] = "" }`:                                                                 "pure",
		`func(s string) { all := append(words, s); sort.Strings(all) }`:                                                               "pure",
		`func(s string) { w := slices.Clone(words); slices.Sort(w) }`:                                                                 "pure",
		`func(s string) { c := maps.Clone(table); note(c, s) }`:                                                                       "pure",
		`func(s string) { r := Rec{words, map[string]int{}}; r.Add(s) }`:                                                              "pure",
		`func(s string) { var b strings.Builder; fmt.Fprint(&b, words, table) }`:                                                      "pure",
		`func(v []float64) []float64 { sum := make([]float64, 1); add(sum, rows[0]); add(sum, v); return sum }`:                       "pure",
		`func(r Rec) Rec { r.Tags = nil; return r }`:                                                                                  "pure",
		`strings.Fields`:                                      "pure",
		`re.MatchString`:                                      "pure",
		`func(v []float64) { add(v, rows[0]) }`:               "mutates",
		`func(r Rec) { r.Add("x") }`:                          "mutates",
		`sort.Ints`:                                           "mutates",
		`func(s string) { fmt.Fprintln(os.Stderr, s) }`:       "prints",
		`func(s string) bool { return rand.Float64() < 0.5 }`: "side effects",
	} {
		if got := verdict(t, m, text); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestWritesAreFollowedThroughTheLibrary(t *testing.T) {
	m := newMachine(t)
	mustRun(t, m, `
		words, table, data := []string{"b", "a"}, map[string]int{}, []byte("{}")
		type Rec struct { Tags []string; Counts map[string]int; Lists map[string][]string; Next *Rec }
		func (r *Rec) Len() int { return len(r.Tags) }
		func (r *Rec) Less(i, j int) bool { return r.Tags[i] < r.Tags[j] }
		func (r *Rec) Swap(i, j int) { r.Tags[i], r.Tags[j] = r.Tags[j], r.Tags[i] }
		func (r *Rec) Write(p []byte) (int, error) { r.Counts["bytes"] += len(p); return len(p), nil }
		func withTable() *Rec { return &Rec{Counts: table} }
		func enrich(r *Rec) { r.Counts = table }
		func decode(into any) { json.Unmarshal(data, into) }
		func parse() *Rec { var r Rec; json.Unmarshal(data, &r); return &r }
		type Item struct { Rec *Rec; Cost int }
		type Queue []*Item
		func (q Queue) Len() int { return len(q) }
		func (q Queue) Less(i, j int) bool { return q[i].Cost < q[j].Cost }
		func (q Queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
		func (q *Queue) Push(x any) { *q = append(*q, x.(*Item)) }
		func (q *Queue) Pop() any { last := (*q)[len(*q)-1]; *q = (*q)[:len(*q)-1]; return last }
		rec, circle, once := &Rec{}, ring.New(1), sync.OnceValue(withTable)`)
	for body, changed := range map[string]string{
		`json.Unmarshal(data, withTable())`:                                          "table",
		`var r Rec; enrich(&r); json.Unmarshal(data, &r)`:                            "table",
		`var r Rec; if len(data) > 0 { r.Counts = table }; json.Unmarshal(data, &r)`: "table",
		`var r Rec; for range 2 { json.Unmarshal(data, &r); r.Counts = table }`:      "table",
		`json.Unmarshal(data, &Rec{Next: &Rec{Next: rec}})`:                          "rec",
		`decode(&Rec{Tags: words})`:                                                  "words",
		`gob.NewDecoder(bytes.NewReader(data)).Decode(withTable())`:                  "table",
		`r := parse(); r.Lists["a"] = words; r.Lists["a"][0] = ""`:                   "words",
		`sort.Sort(&Rec{Tags: words})`:                                               "words",
		`fmt.Fprint(withTable(), 1)`:                                                 "table",
		`l := list.New(); l.PushBack(words); l.Front().Value.([]string)[0] = ""`:     "words",
		`var v atomic.Value; v.Store(table); clear(v.Load().(map[string]int))`:       "table",
		`circle.Do(func(v any) { v.(*Rec).Tags = nil })`:                             "circle",
		`once().Tags = nil`: "the result of a sync.OnceValue",
		`q := &Queue{}; heap.Push(q, &Item{Rec: rec}); heap.Pop(q).(*Item).Rec.Tags = nil`:  "rec",
		`c := make(chan []string, 1); c <- words; (<-c)[0] = ""`:                            "words",
		`c := make(chan []string, 1); select { case c <- words: case w := <-c: w[0] = "" }`: "words",
		`defer func() { clear(recover().(map[string]int)) }(); panic(table)`:                "table",
		`_ = append(words[:1:2], "")`:                                                       "words",

		`var r Rec; json.Unmarshal(data, &r); enrich(&r)`:                           "",
		`var r Rec; decode(&r); r.Tags = words`:                                     "",
		`enrich(parse())`:                                                           "",
		`for range 2 { var r Rec; json.Unmarshal(data, &r); r.Counts = table }`:     "",
		`m := map[string]any{}; json.Unmarshal(data, &m); m["tags"] = words`:        "",
		`var m map[string]any; json.Unmarshal(data, &m); m["tags"] = words`:         "",
		`json.Marshal(withTable())`:                                                 "",
		`sort.Sort(&Rec{Tags: slices.Clone(words), Counts: table})`:                 "",
		`q := &Queue{}; heap.Push(q, &Item{Rec: rec}); heap.Pop(q).(*Item).Cost++`:  "",
		`l := list.New(); l.PushBack(words); l.Remove(l.Front())`:                   "",
		`var seen sync.Map; seen.Store(1, rec); seen.Delete(1)`:                     "",
		`_, _ = append(words[:len(words):len(words)], ""), append(words[:0:0], "")`: "",
	} {
		got := verdict(t, m, "func() { "+body+" }")
		if refused := strings.Contains(got, "cannot change "); refused != (changed != "") || refused && !strings.Contains(got, "cannot change "+changed+",") {
			t.Errorf("%s: got %q; it changes %q", body, got, changed)
		}
	}
}
