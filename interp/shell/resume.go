package shell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/render"
	"github.com/gospark/gospark/interp/shell/state"
)

// slowResult is the running time above which --resume does not recompute a result that no later entry uses.
const slowResult = time.Second

// findLastSession returns the last session's records, and takes on its directory, files and flags.
func (sh *shell) findLastSession() ([]state.Record, error) {
	dir, err := state.DefaultDir(sh.process.Getenv)
	if err != nil {
		return nil, err
	}
	start, records, err := dir.LastSession()
	if err != nil {
		return nil, err
	}
	if slices.Contains(start.Arguments, "-") && len(sh.settings.files) == 0 {
		return nil, errors.New("the last session read its data from a pipe; give the data again, as FILEs or as - with the pipe")
	}
	now := sh.settings
	if here, _ := os.Getwd(); sh.process.Exclusive && start.Directory != "" && start.Directory != here {
		now.anchorPaths(here)
		if err := os.Chdir(start.Directory); err != nil {
			sh.warn("cannot return to the session's directory: " + err.Error())
		} else {
			sh.remark("back in " + start.Directory)
		}
	}
	if sh.settings, err = now.over(start.Arguments); err != nil {
		sh.settings = now
		return nil, err
	}
	sh.settings.scripts, sh.settings.stay, sh.settings.keepGoing, sh.settings.resume = now.scripts, now.stay, now.keepGoing, true
	return records, nil
}

// resume replays a journal in silence, and lists what it left out.
func (sh *shell) resume(ctx context.Context, records []state.Record) error {
	// The whole journal is carried over first, so that a crash during the replay loses nothing.
	for _, record := range records {
		sh.noteInJournal(record)
	}
	sh.restoring = true
	sh.console.mute(true)
	var leftOut []string
	for i, record := range records {
		reason := sh.restore(ctx, record, records[i+1:])
		if reason == "" {
			continue
		}
		if len(record.Defines) > 0 {
			sh.session.Undefine(record.Defines...)
			reason += "; undefined: " + strings.Join(record.Defines, ", ")
		}
		leftOut = append(leftOut, fmt.Sprintf("  %s\n    %s\n", sh.messageScreen().Code(render.Excerpt(record.Source, 200)), render.Escape(reason)))
	}
	sh.console.mute(false)
	sh.restoring = false

	sh.remark(fmt.Sprintf("resumed the last session: %d of %d entries", len(records)-len(leftOut), len(records)))
	if len(leftOut) > 0 {
		sh.console.say(sh.messageScreen().Paint(render.Yellow, "not run again (:edit N brings one back):") + "\n" + strings.Join(leftOut, ""))
	}
	return context.Cause(ctx)
}

// restore runs an entry again under its old number, or says why not.
func (sh *shell) restore(ctx context.Context, record state.Record, later []state.Record) (reason string) {
	source := check.Source{Text: record.Source, Line: 1}
	if isCommand(record.Source) {
		_ = sh.run(ctx, source) // only :format is journalled, and it cannot fail
		return ""
	}
	for len(sh.entries) < record.Entry-1 {
		sh.entries = append(sh.entries, check.Source{}) // it failed the first time
	}
	checker := sh.session.Checker()
	checker.NextResult = record.Result
	mentioned := func(name string) bool {
		word := regexp.MustCompile(`\b` + regexp.QuoteMeta(name) + `\b`)
		return slices.ContainsFunc(later, func(r state.Record) bool { return word.MatchString(r.Source) })
	}
	switch {
	case record.Abandoned != nil:
		reason = "stopped part way; what it did to " + strings.Join(record.Abandoned, ", ") + " is not restored"
	case record.Writes:
		reason = "can write outside the shell"
	case !record.Changes && len(record.Defines) == 0:
	case ctx.Err() != nil:
		reason = "was not reached before Ctrl-C"
	case !record.Changes && record.Took > slowResult && !slices.ContainsFunc(record.Defines, mentioned):
		reason = "took " + render.Seconds(record.Took) + ", and nothing uses its result"
	default:
		err := sh.run(ctx, source)
		if err == nil {
			return ""
		}
		reason = "failed this time: " + err.Error()
	}
	if reason == "" || record.Writes || !record.Changes && record.Took > slowResult {
		sh.steps = append(sh.steps, step{record.Source, &outputCopy{overflowed: true}})
	}
	sh.entries = append(sh.entries[:record.Entry-1], source)
	checker.NextResult = max(checker.NextResult, record.Result+record.Results)
	if reason == "" {
		return ""
	}
	return fmt.Sprintf("entry %d %s", record.Entry, reason)
}
