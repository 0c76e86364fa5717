package race

import (
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"time"
)

// report gathers the results as a Markdown table.
type report struct {
	config       Config
	tools        []tool
	rows         [][]string
	notes        []string
	faults       int
	againstBest  []float64
	againstSpark []float64
	worst        string // the question with the lowest ratio
}

// add records a question. A peer's time counts only if its answer agrees with ours.
func (r *report) add(q Question, results map[string]result) {
	row := []string{q.Name}
	own := results[ours]
	var fastest string
	for _, tool := range r.tools {
		res, ran := results[tool.name]
		var difference error
		if ran && res.err == nil && own.err == nil && tool.name != ours {
			difference = own.answer.compare(res.answer)
		}
		switch {
		case !ran:
			row = append(row, "")
		case res.err != nil:
			row = append(row, "failed")
			r.fault("%s: %s failed: %v", q.Name, tool.name, res.err)
		case difference != nil:
			row = append(row, "differs")
			r.fault("%s: %s and %s disagree: %v", q.Name, ours, tool.name, difference)
		default:
			row = append(row, seconds(res.median))
			if own.err != nil || tool.name == ours {
				continue
			}
			if fastest == "" || res.median < results[fastest].median {
				fastest = tool.name
			}
			if tool.name == "spark" {
				r.againstSpark = append(r.againstSpark, res.median.Seconds()/own.median.Seconds())
			}
		}
	}
	if fastest == "" {
		r.rows = append(r.rows, append(row, "", ""))
		return
	}
	ratio := results[fastest].median.Seconds() / own.median.Seconds()
	if len(r.againstBest) == 0 || ratio < slices.Min(r.againstBest) {
		r.worst = q.Name
	}
	r.againstBest = append(r.againstBest, ratio)
	r.rows = append(r.rows, append(row, fastest, fmt.Sprintf("%.2fx", ratio)))
}

func (r *report) fault(format string, args ...any) {
	r.faults++
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

func (r *report) write(w io.Writer) {
	var names, versions []string
	for _, tool := range r.tools {
		names = append(names, tool.name)
		versions = append(versions, strings.TrimSpace(tool.name+" "+tool.version))
	}
	fmt.Fprintf(w, "| Question | %s | Fastest peer | Ratio |\n", strings.Join(names, " | "))
	fmt.Fprintf(w, "|---|%s---|--:|\n", strings.Repeat("--:|", len(names)))
	for _, row := range r.rows {
		fmt.Fprintf(w, "| %s |\n", strings.Join(row, " | "))
	}
	fmt.Fprintln(w)
	if len(r.againstBest) > 0 {
		fmt.Fprintf(w, "Against the fastest peer, the geometric mean over %d questions is %.2fx and the lowest ratio is %.2fx (%s).\n",
			len(r.againstBest), geometricMean(r.againstBest), slices.Min(r.againstBest), r.worst)
	}
	if len(r.againstSpark) > 0 {
		fmt.Fprintf(w, "Against warm Spark, the geometric mean over %d questions is %.1fx.\n", len(r.againstSpark), geometricMean(r.againstSpark))
	}
	fmt.Fprintf(w, "Seconds, the median of %d runs after a warm-up, on %d cores (%s/%s): %s.\n",
		r.config.Runs, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, strings.Join(versions, ", "))
	if len(r.notes) > 0 {
		fmt.Fprintf(w, "\n- %s\n", strings.Join(r.notes, "\n- "))
	}
}

func geometricMean(ratios []float64) float64 {
	var sum float64
	for _, ratio := range ratios {
		sum += math.Log(ratio)
	}
	return math.Exp(sum / float64(len(ratios)))
}

func seconds(d time.Duration) string {
	if d < 100*time.Millisecond {
		return fmt.Sprintf("%.4f", d.Seconds())
	}
	return fmt.Sprintf("%.3f", d.Seconds())
}
