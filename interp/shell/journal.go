package shell

import (
	"errors"
	"os"
	"slices"

	"github.com/gospark/gospark/interp"
	"github.com/gospark/gospark/interp/eval"
	"github.com/gospark/gospark/interp/shell/state"
)

// This file writes the journal, which resume.go replays.

// openState finds where the history and the journal live.
func (sh *shell) openState() {
	sh.interactive.Store(true)
	dir, err := state.DefaultDir(sh.process.Getenv)
	if err != nil {
		sh.noteStateFailure(err)
		return
	}
	directory, _ := os.Getwd() // without it, --resume stays where it is started
	// --overwrite is consent for one session only.
	arguments := sh.settings.arguments(func(flag string) bool { return flag != "overwrite" })
	sh.stateDir, sh.journal = dir, dir.NewJournal(state.Start{Directory: directory, Arguments: arguments})
}

// noteStateFailure warns once, and goes on without history and journal.
func (sh *shell) noteStateFailure(err error) {
	if err != nil {
		sh.warn("history and --resume are off for this session: " + err.Error())
		sh.closeJournal()
		sh.stateDir = ""
	}
}

func (sh *shell) noteInJournal(record state.Record) {
	if sh.journal != nil && !sh.restoring {
		sh.noteStateFailure(sh.journal.Append(record))
	}
}

func (sh *shell) journalSuccess(record state.Record, result interp.Result) {
	if sh.journal == nil {
		return
	}
	effects := result.Effects()
	record.Changes, record.Writes = effects.Changes, effects.WritesOutside
	record.Results = sh.session.Checker().NextResult - record.Result
	for _, v := range slices.Concat(result.Defined, result.Values) {
		record.Defines = append(record.Defines, v.Name)
	}
	sh.noteInJournal(record)
}

// journalFailure notes an entry that may have changed variables before it failed, for --resume cannot repeat that.
func (sh *shell) journalFailure(record state.Record, err error) {
	if partial, ok := errors.AsType[*eval.PartialError](err); ok && sh.journal != nil {
		if record.Abandoned = partial.Assigned(); len(record.Abandoned) > 0 {
			record.Changes = true
			sh.noteInJournal(record)
		}
	}
}

func (sh *shell) closeJournal() {
	if sh.journal != nil {
		_ = sh.journal.Close() // every record has been written
		sh.journal = nil
	}
}
