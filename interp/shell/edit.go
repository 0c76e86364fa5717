package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

func (sh *shell) edit(ctx context.Context, argument string) error {
	if sh.prompter == nil {
		return errors.New(":edit needs a terminal")
	}
	var draft string
	if number, err := strconv.Atoi(argument); err == nil {
		if number < 1 || number > len(sh.entries) {
			return fmt.Errorf("there is no entry %d; :history lists them", number)
		}
		draft = sh.entries[number-1].Text + "\n"
	} else if argument != "" {
		if err := sh.runEditor(pathArgument(argument)); err != nil {
			return err
		}
		return sh.load(ctx, argument)
	} else if len(sh.entries) > 0 {
		draft = sh.entries[len(sh.entries)-1].Text + "\n"
	}

	file, err := os.CreateTemp("", "gospark-entry-*.go")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.WriteString(draft)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if err := sh.runEditor(file.Name()); err != nil {
		return err
	}
	edited, err := readText(file.Name())
	if err != nil {
		return err
	}
	if edited = strings.TrimSpace(edited); edited == strings.TrimSpace(draft) || edited == "" {
		sh.remark("nothing was changed, so nothing runs")
		return nil
	}
	sh.remember(edited)
	sh.console.say(sh.messageScreen().Code(edited) + "\n")
	return sh.runAll(ctx, typedEntries(edited), false)
}

func (sh *shell) runEditor(path string) error {
	program := "vi"
	for _, variable := range []string{"EDITOR", "VISUAL"} {
		if value := sh.process.Getenv(variable); value != "" {
			program = value
		}
	}
	// The variable holds a command line, as it does for git; the path stays an argument.
	child := exec.Command("/bin/sh", "-c", program+` "$@"`, "sh", path)
	child.Stdin, child.Stdout, child.Stderr = sh.terminal, cmp.Or(sh.console.out.terminal, sh.terminal), sh.process.Stderr
	if err := child.Run(); err != nil {
		return fmt.Errorf("the editor %s failed, so nothing runs: %w", program, err)
	}
	return nil
}
