package shell

import (
	"runtime"
	"runtime/debug"
	"strings"
)

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") && !strings.HasPrefix(info.Main.Version, "v0.0.0-") {
		return strings.TrimPrefix(info.Main.Version, "v")
	}
	return "0.2.0"
}

// build says what the binary was made from and for.
func build() string {
	facts := []string{runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok {
		// A version that no tag names holds the commit's time and hash.
		if commit, untagged := strings.CutPrefix(info.Main.Version, "v0.0.0-"); untagged {
			facts = append(facts, "commit "+commit)
		}
	}
	return "(" + strings.Join(facts, ", ") + ")"
}
